"""How kernels are compiled and cached, and how their errors are explained."""
