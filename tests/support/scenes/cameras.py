"""Photos with a camera's notes on their time."""

from PIL import ExifTags, Image

from support.scenes.twins import saved


def photo(shade, offset=None, gps_time=None):
    """Taken when the camera's clock showed 19:00."""
    exif = Image.Exif()
    tags = exif.get_ifd(ExifTags.IFD.Exif)
    tags[ExifTags.Base.DateTimeOriginal] = "2026:01:05 19:00:00"
    if offset:
        tags[ExifTags.Base.OffsetTimeOriginal] = offset
    if gps_time:
        stamps = {ExifTags.GPS.GPSDateStamp: "2026:01:05", ExifTags.GPS.GPSTimeStamp: gps_time}
        exif.get_ifd(ExifTags.IFD.GPSInfo).update(stamps)
    return saved(Image.new("RGB", (64, 48), (shade,) * 3), "JPEG", exif=exif)
