"""Let compiled code pass a named tuple of arrays as one pointer.

numba passes a tuple by value, which for a sampler's state is hundreds of words at every call and
every field access. The compiler would spend seconds on optimising those copies away.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    NativeValue,
    infer_getattr,
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
    unbox,
)


def by_reference[T: type](bundle: T) -> T:
    """Decorate a `NamedTuple` whose fields compiled code only reads by name."""

    def type_of(value: Any, context: Any) -> _Reference:
        return _Reference(typeof_impl.dispatch(tuple)(value, context))

    typeof_impl.register(bundle, type_of)
    return bundle


class _Reference(types.Type):
    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"&{target}")

    @property
    def key(self) -> Any:
        return self.target


@register_model(_Reference)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: _Reference) -> None:
        pointer = manager.lookup(reference.target).get_value_type().as_pointer()
        super().__init__(manager, reference, pointer)


@unbox(_Reference)
def _unbox(reference: _Reference, value: Any, c: Any) -> NativeValue:
    native = c.unbox(reference.target, value)
    pointer = cgutils.alloca_once_value(c.builder, native.value)
    return NativeValue(pointer, native.is_error, native.cleanup)


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> Any:  # type: ignore[override]
        return dict(zip(reference.target.fields, reference.target, strict=True)).get(name)


@lower_getattr_generic(_Reference)
def _read_field(context: Any, builder: Any, reference: _Reference, pointer: Any, name: str) -> Any:
    def load(*path: int) -> Any:
        value = builder.load(cgutils.gep_inbounds(builder, pointer, 0, at, *path))
        # A tuple never changes, so the load may be hoisted out of loops that write to the arrays.
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    at = reference.target.fields.index(name)
    field, kind = load(), reference.target[at]
    if isinstance(kind, types.Array):
        # The optimiser would split the shape off by itself, and lose that mark on the way.
        shape = context.data_model_manager[kind].get_field_position("shape")
        for axis in range(kind.ndim):
            field = builder.insert_value(field, load(shape, axis), [shape, axis])
    return field
