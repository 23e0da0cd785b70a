from tnbench import Spec

SPECS: tuple[Spec, ...] = ()
