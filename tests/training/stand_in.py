"""A stand-in for a GPU: tensors that claim the device `meta`, and compute on the CPU.

Like a real device it refuses to mix with the CPU's tensors, or to be read by NumPy.
"""

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

DEVICE = torch.device("meta")
_TRANSFERS = (torch.ops.aten._to_copy.default, torch.ops.aten.copy_.default)


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, inner):
        layout = {"strides": inner.stride(), "storage_offset": inner.storage_offset()}
        tensor = cls._make_wrapper_subclass(
            cls, inner.shape, dtype=inner.dtype, device=DEVICE, **layout
        )
        tensor.on_cpu = inner
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        raise AssertionError("the stand-in is used outside its mode")


class StandIn(TorchDispatchMode):
    """Counts the operations on the device, and the transfers to and from it."""

    def __init__(self):
        super().__init__()
        self.operations = self.uploads = self.downloads = 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        tensors = [x for x in tree_leaves((args, kwargs)) if isinstance(x, torch.Tensor)]
        on_device = any(isinstance(x, OnDevice) for x in tensors)
        on_cpu = any(not isinstance(x, OnDevice) and x.dim() for x in tensors)
        if on_device and on_cpu and operation not in _TRANSFERS:
            raise RuntimeError(f"{operation} was given tensors on two devices")
        stays = kwargs["device"] == DEVICE if kwargs.get("device") else on_device
        if kwargs.get("device"):
            kwargs["device"] = torch.device("cpu")
        inner_args, kwargs = tree_map(lambda x: getattr(x, "on_cpu", x), (args, kwargs))
        result = operation(*inner_args, **kwargs)
        self.operations += on_device
        self.uploads += on_cpu and stays and operation in _TRANSFERS
        self.downloads += on_device and (not stays or isinstance(result, float | int))
        if args and isinstance(result, torch.Tensor) and result is inner_args[0]:
            return args[0]
        return tree_map(lambda x: OnDevice(x) if stays and torch.is_tensor(x) else x, result)
