"""A plugin-based benchmark suite for temporal networks.

The public names are listed in ``__init__.pyi`` and imported on first use, so that registering a plugin
costs neither numpy nor torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
