"""The layers that a recipe may list, with the shapes and sizes that follow from them. No JAX here."""

from math import prod
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Shape = tuple[int, ...]  # of one sample: (height, width, channels) or (units,)
Activation = Literal["relu", "sigmoid", "tanh", "none"]
Extent = Annotated[int, Field(ge=1, le=32)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class Spec(Section):
    def output(self, shape: Shape) -> Shape:
        return shape

    def parameters(self, shape: Shape) -> int:
        return 0

    def values(self, shape: Shape) -> int:
        """How many it computes for one sample."""
        return prod(self.output(shape))


class Dense(Spec):
    kind: Literal["dense"] = "dense"
    units: int = Field(ge=1, le=10_000)
    activation: Activation = "relu"
    batch_norm: bool = False
    """Normalise before the activation."""

    def output(self, shape: Shape) -> Shape:
        return (self.units,)

    def parameters(self, shape: Shape) -> int:
        return (prod(shape) + 1) * self.units


class Conv(Spec):
    kind: Literal["conv"] = "conv"
    channels: int = Field(ge=1, le=1024)
    size: Extent | tuple[Extent, Extent] = 3
    stride: Extent | tuple[Extent, Extent] = 1
    dilation: Extent = 1
    """The window's columns lie this far apart, so that it sees further along a line."""
    padding: Literal["same", "valid"] = "same"
    activation: Activation = "relu"
    batch_norm: bool = False
    """Normalise before the activation."""
    residual: bool = False
    """Add the layer's input to its output, before the activation."""

    @property
    def span(self) -> tuple[int, int]:
        height, width = pair(self.size)
        return height, (width - 1) * self.dilation + 1

    @property
    def margins(self) -> tuple[int, int]:
        height, width = self.span
        return (height // 2, width // 2) if self.padding == "same" else (0, 0)

    def output(self, shape: Shape) -> Shape:
        result = (*_slide(shape, self.span, pair(self.stride), self.margins), self.channels)
        if self.residual and result != shape:
            raise ValueError(f"a residual layer must keep its shape, but {shape} becomes {result}")
        return result

    def parameters(self, shape: Shape) -> int:
        return (prod(pair(self.size)) * shape[-1] + 1) * self.channels


class Pool(Spec):
    kind: Literal["pool"] = "pool"
    size: Extent = 2
    mode: Literal["max", "mean"] = "max"

    def output(self, shape: Shape) -> Shape:
        return (*_slide(shape, pair(self.size), pair(self.size), (0, 0)), shape[-1])


class Upsample(Spec):
    """Make `size` columns of each one, by sharing out its channels."""

    kind: Literal["upsample"] = "upsample"
    size: Extent = 2

    def output(self, shape: Shape) -> Shape:
        height, width, channels = image_shape(shape)
        if channels % self.size:
            raise ValueError(f"{channels} channels cannot be shared among {self.size} columns")
        return height, width * self.size, channels // self.size


class Enlarge(Spec):
    """Double the height and width, and add the last earlier image of that shape, as a U-Net does."""

    kind: Literal["enlarge"] = "enlarge"

    def output(self, shape: Shape) -> Shape:
        height, width, channels = image_shape(shape)
        return 2 * height, 2 * width, channels


class BatchNorm(Spec):
    kind: Literal["batch_norm"] = "batch_norm"
    activation: Activation = "none"

    def parameters(self, shape: Shape) -> int:
        return 2 * shape[-1]


class Recurrent(Spec):
    """A gated recurrent unit that reads an image row by row, and gives its last state."""

    kind: Literal["recurrent"] = "recurrent"
    units: int = Field(ge=1, le=2000)

    def output(self, shape: Shape) -> Shape:
        image_shape(shape)
        return (self.units,)

    def parameters(self, shape: Shape) -> int:
        return (prod(shape[1:]) + self.units + 1) * 3 * self.units

    def values(self, shape: Shape) -> int:
        return shape[0] * 4 * self.units


class Projection(Spec):
    """Give the first layer each image's principal or independent components, in place of its pixels."""

    method: Literal["pca", "ica"] = "pca"
    components: int = Field(default=40, ge=1, le=784)

    def output(self, shape: Shape) -> Shape:
        if self.components > prod(shape):
            raise ValueError(f"{self.components} components are more than the {prod(shape)} pixels")
        return (self.components,)


Layer = Annotated[Dense | Conv | Pool | Upsample | Enlarge | BatchNorm | Recurrent, Field(discriminator="kind")]


def pair(value: int | tuple[int, int]) -> tuple[int, int]:
    return (value, value) if isinstance(value, int) else value


def image_shape(shape: Shape) -> Shape:
    if len(shape) != 3:
        raise ValueError(
            "this layer needs an image, so it must come before any dense or recurrent layer, and takes no projection"
        )
    return shape


def _slide(shape: Shape, window: Shape, stride: Shape, margins: Shape) -> Shape:
    height, width, _ = image_shape(shape)
    axes = zip((height, width), window, stride, margins, strict=True)
    steps = tuple((length + 2 * margin - size) // step + 1 for length, size, step, margin in axes)
    if min(steps) < 1:
        raise ValueError(f"a {window[0]}x{window[1]} window does not fit in the {height}x{width} that is left")
    return steps
