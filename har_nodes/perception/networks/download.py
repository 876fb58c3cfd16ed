"""Fetches the published files of the stock networks. Only `har models` imports this file."""

import urllib.request
from collections.abc import Iterator
from functools import partial
from http.client import HTTPException
from itertools import islice
from pathlib import Path

from tqdm import tqdm

from har_nodes import storage
from har_nodes.errors import HarError
from har_nodes.perception.networks.weights import ENCODER_SHA256, ENCODER_SOURCE, STOCK_SHA256

STOCK_URL = "https://github.com/ultralytics/assets/releases/download/v8.4.0"
ENCODER_URL = f"https://huggingface.co/{ENCODER_SOURCE}/resolve/75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
DOWNLOADS = ".har-downloads"
_MAX_DOWNLOAD_BYTES = 2 << 30
_BLOCK_BYTES = 1 << 20


def download(name: str, base_url: str, folder: Path) -> Path:
    """Return the path of the published file `name`, which is kept only if its hash is the published one.

    A YOLO file stays in `folder`, unless the user has another of that name there. The others go to its
    `DOWNLOADS`, where a second try after a failed export finds them.
    """
    published = (STOCK_SHA256 | ENCODER_SHA256)[name]
    places = [folder / DOWNLOADS / name]
    if name in STOCK_SHA256:
        places.insert(0, folder / name)
    for path in places:
        if path.is_file() and storage.sha256(path) == published:
            return path
    path = next((place for place in places if not place.exists()), places[-1])
    if "://" not in base_url:
        base_url = Path(base_url).expanduser().absolute().as_uri()
    url = f"{base_url.rstrip('/')}/{name}"
    with storage.replacing(path) as scratch:
        with scratch.open("wb") as file:
            file.writelines(_blocks(url))
        if storage.sha256(scratch) != published:
            raise HarError(f"{url} is not the published {name}: its hash differs, so it was not kept")
    return path


def _blocks(url: str) -> Iterator[bytes]:
    try:
        with urllib.request.urlopen(url, timeout=300) as response:
            size = int(response.headers.get("Content-Length", 0))
            with tqdm.wrapattr(response, "read", size, desc=url.rpartition("/")[2], disable=None) as stream:
                blocks = iter(partial(stream.read, _BLOCK_BYTES), b"")
                yield from islice(blocks, _MAX_DOWNLOAD_BYTES // _BLOCK_BYTES)
    except (OSError, ValueError, HTTPException) as error:
        option = "--from" if url.endswith(".pt") else "--encoder-from"
        raise HarError(
            f"cannot download {url} ({error}): fetch it elsewhere, and give its folder to "
            f"`har models download {option}`"
        ) from error
