"""`ImageLoader` gives one picture for all the ways of saving it, and names what it cannot read."""

import re
import struct
import sys
import zlib

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from skdnn import CNNClassifier
from skdnn.images import ImageLoader
from tests.export.networks import small

Image = pytest.importorskip("PIL.Image")
pytestmark = pytest.mark.filterwarnings("error")

SIDE, ORIENTATION = 32, 0x0112
# Blocks of colour that no turn or flip maps onto themselves. The outer columns are cropped away.
COLOUR = np.random.default_rng(0).integers(256, size=(2, 4, 3), dtype=np.uint8)
COLOUR = COLOUR.repeat(16, axis=0).repeat(16, axis=1)
GREY = COLOUR[..., 0]


def load(source, size=SIDE):
    return ImageLoader(size).transform([source])[0]


def expected(pixels):
    return np.broadcast_to(np.atleast_3d(pixels)[:, 16:48], (SIDE, SIDE, 3)).astype(int)


@pytest.mark.parametrize(
    ("name", "mode"),
    [
        ("a.png", "RGB"),
        ("a.PNG", "RGBA"),
        ("a.png", "P"),
        ("a.Gif", "P"),
        ("a.bmp", "RGB"),
        ("a.JPG", "RGB"),
        ("a.jpeg", "CMYK"),
        ("a.tif", "CMYK"),
        ("a.png", "L"),
        ("a.png", "LA"),
        ("a.jpg", "L"),
    ],
)
def test_modes_and_formats(name, mode, tmp_path):
    pixels = GREY if mode.startswith("L") else COLOUR
    image = Image.fromarray(pixels).convert(mode, palette=Image.Palette.ADAPTIVE)
    is_lossy = "jp" in name.lower()
    image.save(tmp_path / name, **{"quality": 100, "subsampling": 0} if is_lossy else {})
    for source in (tmp_path / name, str(tmp_path / name), image):
        assert_allclose(load(source), expected(pixels), atol=2 * is_lossy)


@pytest.mark.parametrize("brightness", [257, 0.7], ids=["bright", "nearly black"])
@pytest.mark.parametrize("name", ["a.png", "a.tif", "a.pgm"])
def test_16_bits(name, brightness, tmp_path):
    values = (GREY * float(brightness)).astype(np.uint16)
    Image.fromarray(values).save(tmp_path / name)
    assert_array_equal(load(tmp_path / name), expected(np.rint(values / 257)))


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    list(
        enumerate(
            [
                COLOUR,
                COLOUR[:, ::-1],
                np.rot90(COLOUR, 2),
                COLOUR[::-1],
                COLOUR.swapaxes(0, 1),
                np.rot90(COLOUR),
                np.rot90(COLOUR, 2).swapaxes(0, 1),
                np.rot90(COLOUR, -1),
            ],
            1,
        )
    ),
)
def test_exif_orientation(orientation, stored, name, tmp_path):
    exif = Image.Exif()
    exif[ORIENTATION] = orientation
    options = {"quality": 100, "subsampling": 0} if name == "a.jpg" else {}
    Image.fromarray(stored).save(tmp_path / name, exif=exif, **options)
    assert_allclose(load(tmp_path / name), expected(COLOUR), atol=2)
    with Image.open(tmp_path / name) as image:
        assert_allclose(load(image), expected(COLOUR), atol=2)


def test_what_is_transparent_is_white(tmp_path):
    is_clear = GREY[0, 16] == GREY
    alpha = np.where(is_clear, 0, 255).astype(np.uint8)
    Image.fromarray(np.dstack([COLOUR, alpha])).save(tmp_path / "alpha.png")
    palette = Image.fromarray(COLOUR).quantize()
    palette.save(tmp_path / "palette.gif", transparency=palette.getpixel((16, 0)))
    Image.fromarray(COLOUR).save(tmp_path / "key.png", transparency=tuple(COLOUR[0, 16].tolist()))
    for source in (*tmp_path.iterdir(), np.dstack([COLOUR, alpha])):
        assert_array_equal(load(source), expected(np.where(is_clear[..., None], 255, COLOUR)))


def test_content_counts_and_not_the_extension(tmp_path):
    Image.fromarray(COLOUR).save(tmp_path / "a.jpg", "PNG")
    assert_array_equal(load(tmp_path / "a.jpg"), expected(COLOUR))


@pytest.mark.parametrize("pixels", [COLOUR, GREY, GREY[..., None]], ids=np.shape)
def test_arrays_of_each_dtype(pixels):
    wide = pixels.astype(np.uint16) * 257
    for values in (pixels, pixels / 255, pixels.astype(int), wide, wide.astype(">u2")):
        assert_array_equal(load(values), expected(pixels))
    assert_array_equal(load(pixels > 99), expected(255 * (pixels > 99)))


def test_shrinking_averages_fine_detail(tmp_path):
    stripes = np.tile(np.uint8([0, 255]), (400, 300))
    stripes[:200] = 30
    for name in ("a.png", "a.jpg"):
        Image.fromarray(stripes).save(tmp_path / name, quality=95)
        picture = load(tmp_path / name, 16)
        assert_allclose(picture[:6], 30, atol=2)
        assert_allclose(picture[10:], 127.5, atol=2)


def png_that_claims(side):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT") + chunk(b"IEND")


@pytest.mark.filterwarnings("default")
@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[: len(content) // 2], "cannot be read"),
        (lambda content: b"", "cannot be read"),
        (lambda content: b"<html>Not found</html>", "cannot be read"),
        (lambda content: png_that_claims(10_000), "is too large"),
        (lambda content: png_that_claims(100_000), "is too large"),
    ],
    ids=["cut", "empty", "text", "large", "huge"],
)
@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_a_bad_file_is_named(suffix, damage, message, tmp_path):
    good, bad = tmp_path / f"good{suffix}", tmp_path / f"bad{suffix}"
    Image.fromarray(np.random.default_rng(0).integers(256, size=(64, 64), dtype="u1")).save(good)
    bad.write_bytes(damage(good.read_bytes()))
    with pytest.raises(ValueError, match=f"^{re.escape(str(bad))} {message}"):
        ImageLoader(8).transform([good, bad])


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        (["nowhere.png"], FileNotFoundError, "nowhere.png"),
        ("photos", TypeError, "list of paths or images; got 'photos'"),
        (GREY, ValueError, "list of images or one column"),
        ([GREY, None], ValueError, "Image 1 of X .* expected a path"),
        ([COLOUR.T], ValueError, r"1 to 4 channels.*\(3, 64, 32\)"),
        ([GREY[:0]], ValueError, r"shape \(0, 64\)"),
        ([GREY * 1.0], ValueError, "float64 pixels must lie from 0 to 1"),
        ([GREY * np.nan], ValueError, "run from nan"),
        ([GREY.astype(int) - 300], ValueError, "from 0 to 255"),
    ],
)
def test_bad_input_is_named(X, error, message):
    with pytest.raises(error, match=message):
        ImageLoader(8).transform(X)


@pytest.mark.parametrize("method", ["fit", "transform"])
def test_a_bad_size_is_named(method):
    with pytest.raises(ValueError, match="'size' parameter"):
        getattr(ImageLoader(0), method)([GREY])


def test_without_pillow_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL", None)
    with pytest.raises(ImportError, match="pip install pillow"):
        load(GREY)


def test_paths_in_any_container_go_through_a_pipeline(tmp_path):
    labels, paths = np.arange(12) % 2, [str(tmp_path / f"{i}.png") for i in range(12)]
    for i, path in enumerate(paths):
        Image.new("RGB", (9 + i, 20 - i), ("red", "blue")[labels[i]]).save(path)
    images, frame = ImageLoader(6).fit_transform(paths), pd.DataFrame({"path": paths})
    assert (images.shape, images.dtype) == ((12, 6, 6, 3), np.uint8)
    for X in (iter(paths), np.array(paths), frame["path"], frame, images):
        assert_array_equal(ImageLoader(6).transform(X), images)
    pipeline = make_pipeline(ImageLoader(6), small(CNNClassifier, max_iter=20))
    assert cross_val_score(pipeline, paths, labels, cv=2).min() == 1
