def chosen_kernel(device, make):
    import os

    from glife.engine.gpu.kernels import COMPUTE_SHAPES, FRAGMENT
    return COMPUTE_SHAPES[int(os.environ.get("SHAPE", 0))] if os.environ.get("GLIFE_KERNEL") == "compute" else FRAGMENT
