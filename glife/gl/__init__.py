"""OpenGL 3.3 core through moderngl: contexts, shaders, and things to draw into."""
