"""Pictures of a universe: an engine, a camera and a theme, drawn into any framebuffer."""
