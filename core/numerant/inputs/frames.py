"""Files that hold more than one picture. To answer for the first alone would drop the rest without a word."""

from PIL import ExifTags, Image, TiffImagePlugin

PDF = b"%PDF-"
MOST_PREVIEWS = 16
_PREVIEW_OR_MASK = 0b101  # bits of a TIFF's NewSubfileType


def seek_only_page(image: Image.Image) -> bool:
    """Move to the file's one picture, or return False if it has several pages or frames."""
    if not isinstance(image, TiffImagePlugin.TiffImageFile):
        # A camera's MPO is one photo, followed by previews or depth maps.
        return image.format == "MPO" or not getattr(image, "is_animated", False)
    pages: list[int] = []
    for frame in range(MOST_PREVIEWS + 2):
        try:
            image.seek(frame)
        except EOFError:
            image.seek(pages[0] if pages else 0)
            return True
        if not image.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & _PREVIEW_OR_MASK:
            pages.append(frame)
        if len(pages) > 1:
            break
    return False
