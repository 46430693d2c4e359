"""`ImageLoader` gives one picture for all the ways of saving it, and names what it cannot read."""

import io
import pickle
import re
import struct
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from skdnn import CNNClassifier
from skdnn.images import ImageLoader, list_images
from tests.export.networks import small
from tests.images.files import png

Image = pytest.importorskip("PIL.Image")
pytestmark = pytest.mark.filterwarnings("error")

SIDE, ORIENTATION = 32, 0x0112
# Blocks of colour that no turn or flip maps onto themselves. The outer columns are cropped away.
COLOUR = np.random.default_rng(0).integers(256, size=(2, 4, 3), dtype=np.uint8)
COLOUR = COLOUR.repeat(16, axis=0).repeat(16, axis=1)
GREY = COLOUR[..., 0]


def load(source, size=SIDE):
    return ImageLoader(size, resize="crop").transform([source])[0]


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
    return png(side, side, 8, 0, b"")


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
        (io.BytesIO(b"a\nb"), TypeError, "Put one image in a list"),
        (COLOUR, ValueError, "one colour image"),
        ([b"<html>"], ValueError, "Image 0 of X .* no format that Pillow knows"),
        ([io.StringIO("a")], ValueError, "Image 0 of X .* open as text"),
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
@pytest.mark.parametrize(("name", "value"), [("size", 0), ("size", (3, 4, 3)), ("resize", "fit")])
def test_a_bad_parameter_is_named(name, value, method):
    with pytest.raises(ValueError, match=f"'{name}' parameter"):
        getattr(ImageLoader(**{name: value}), method)([GREY])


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
    columns = make_column_transformer((pipeline, "path"))
    assert len(columns.fit_transform(frame, labels)) == 12


class Stream(io.RawIOBase):
    """It cannot be rewound, like the body of a response."""

    def __init__(self, content):
        self.readinto = io.BytesIO(content).readinto


def test_bytes_open_files_and_any_frame(tmp_path):
    pl, pa = pytest.importorskip("polars"), pytest.importorskip("pyarrow")
    Image.fromarray(COLOUR).save(path := tmp_path / "a.png")
    content = path.read_bytes()
    with path.open("rb") as file:
        lists = [content, bytearray(content)], [file, file], [Stream(content), io.BytesIO(content)]
        frames = [
            make({"photo": [cell] * 2})
            for make in (pd.DataFrame, pl.DataFrame, pa.table)
            for cell in (content, str(path))
        ]
        for X in (*lists, *frames, *(frame["photo"] for frame in frames)):
            assert_array_equal(ImageLoader(GREY.shape).fit_transform(X), [COLOUR] * 2)
        assert not file.closed
    with pytest.raises(ValueError, match=r"Image 1 of X .* closed file"):
        ImageLoader().transform([path, file])


def test_only_cropping_loses_the_end_of_a_strip():
    strip = np.full((32, 256), 100, np.uint8)
    strip[:, -24:] = 255
    stretched = ImageLoader(32).transform([strip])[0]
    padded, cropped = (ImageLoader(32, resize=x).transform([strip])[0] for x in ("pad", "crop"))
    assert (stretched[:, -1] == 255).all() and (stretched[:, 0] == 100).all()
    assert_array_equal(padded, np.pad(stretched[:4], [(14, 14), (0, 0), (0, 0)]))
    assert (cropped == 100).all()


@pytest.mark.parametrize("resize", ["stretch", "pad", "crop"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (900, 1)])
def test_any_proportions_fit_a_height_and_a_width(shape, resize):
    (picture,) = ImageLoader((6, 10), resize=resize).transform([np.ones(shape)])
    assert (picture.shape, picture.max()) == ((6, 10, 3), 255)


def glyph(ink, hidden=0):
    pixels = np.full((SIDE, SIDE, 4), hidden, np.uint8)
    pixels[..., 3] = 0
    pixels[8:24, 12:20] = np.append(np.broadcast_to(ink, 3), 255)
    return pixels


@pytest.mark.parametrize("hidden", [0, 255])
@pytest.mark.parametrize(
    ("ink", "ground"), [(0, 255), (128, 255), ((255, 255, 0), 255), (255, 0), (235, 0)], ids=str
)
def test_a_glyph_shows_against_its_ground(ink, ground, hidden):
    pixels = glyph(ink, hidden)
    assert_array_equal(load(pixels), np.where(pixels[..., 3:], pixels[..., :3], ground))


def test_black_and_white_glyphs_show_together_and_white_inside_an_outline_needs_no_help():
    assert set(load(np.maximum(np.roll(glyph(0), 10, axis=1), glyph(255))).flat) == {0, 128, 255}
    outlined = glyph(0)
    outlined[9:23, 13:19] = 255
    assert load(outlined)[0, 0, 0] == 255


def test_a_loader_that_was_stored_before_resize_gives_what_it_gave():
    stored = ImageLoader.__new__(ImageLoader)
    stored.__setstate__({"size": SIDE})
    stored = pickle.loads(pickle.dumps(stored))
    assert stored.get_params() == {"size": SIDE, "resize": "crop"}
    assert_array_equal(stored.transform([COLOUR])[0], expected(COLOUR))
    assert stored.transform([glyph(255)]).min() == 255
    assert stored.fit_transform([glyph(255)]).min() == 0
    assert pickle.loads(pickle.dumps(ImageLoader())).resize == "stretch"


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
@pytest.mark.parametrize(
    ("tags", "is_turned"),
    [
        ([(ORIENTATION, 3, 1, b"\6"), (0x011A, 2, 3, b"72")], True),
        ([(ORIENTATION, 3, 1, b"\6"), (0x010F, 11, 1, b"\0\0\x80?")], True),
        ([(ORIENTATION, 3, 1, b"\6"), (0x8769, 2, 2, b"x")], True),
        ([(ORIENTATION, 2, 2, b"6")], True),
        ([(ORIENTATION, 2, 3, b"up")], False),
        ([(0x010F, 2, 999, b"\xff\xff")], False),
    ],
    ids=["resolution", "maker", "pointer", "orientation", "nonsense", "out of bounds"],
)
def test_a_mistyped_exif_tag_does_no_harm(tags, is_turned, name, tmp_path):
    entries = b"".join(struct.pack("<HHI4s", *tag) for tag in tags)
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(tags)) + entries + bytes(4)
    image = Image.fromarray(np.rot90(COLOUR) if is_turned else COLOUR)
    image.save(tmp_path / name, exif=exif, quality=100, subsampling=0, lossless=True)
    assert_allclose(load(tmp_path / name), expected(COLOUR), atol=2)


def test_list_images(tmp_path):
    shown = ["cat/1.JPG", "cat/2.png", "cat/young/0.tif", "dog/1.webp"]
    others = ["0.png", "cat/._1.JPG", "cat/a.txt", "cat/a.pdf", "cat/a.h5", "cat/.old/1.png"]
    for name in (*shown, *others, ".cache/1.png", "__MACOSX/cat/1.png", "empty/a.png/notes"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    paths, labels = list_images(str(tmp_path))
    assert paths.tolist() == [str(tmp_path / name) for name in shown]
    assert labels.tolist() == ["cat", "cat", "cat", "dog"]
    with pytest.raises(ValueError, match="no subfolder with images"):
        list_images(tmp_path / "dog")
    with pytest.raises(FileNotFoundError, match="absent"):
        list_images(tmp_path / "absent")
