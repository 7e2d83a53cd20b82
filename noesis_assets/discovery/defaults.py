"""What is left out unless a source's `allow` setting names it. Names match in any letter case."""

import fnmatch
import re
from collections.abc import Collection

SECRET = "key or credential"
HIDDEN = "hidden"
DEPENDENCIES = "dependency folder"

FILES = {
    SECRET: """
        .env .env.* *.env *.env.local id_rsa* id_dsa* id_ecdsa* id_ed25519* *.pem *.key *.p8 *.p12 *.pfx *.ppk
        *.jks *.keystore *.kdbx *.ovpn *.tfvars *.tfvars.json *.tfstate *.tfstate.* *htpasswd
        .netrc _netrc .npmrc .pypirc .pgpass token.json token.txt
    """,
    "temporary": """
        ~$* *~ #*# *.swp *.swo *.tmp *.temp *.bak *.orig *.rej *.crdownload *.part *.partial *.download
        *___jb_tmp___ *___jb_old___ thumbs.db desktop.ini *.pyc
    """,
    HIDDEN: ".*",
    "lock file": "*.lock *.lockb *-lock.json *-lock.yaml *.lock.json npm-shrinkwrap.json go.sum",
    "minified": "*.min.js *.min.mjs *.min.css *-min.js *.bundle.js *.js.map *.css.map",
}
FOLDERS = {
    HIDDEN: ".* __macosx $recycle.bin lost+found",
    DEPENDENCIES: "node_modules bower_components jspm_packages site-packages venv __pycache__ *.egg-info",
}
# Beside one of these, `vendor` holds other people's code. Elsewhere it may hold contracts.
PACKAGE_FILES = {"go.mod", "composer.json", "Gemfile", "Cargo.toml", "package.json"}
# A folder that holds one of these is an installed environment, whatever its name.
ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}

# A data file is also left out when its name, or its folder's, has one of these words. Prose and code are not.
SECRET_WORDS = "secret credential password passwd api_key access_key private_key service_account kubeconfig"
DATA_SUFFIXES = "txt csv tsv json yaml yml toml ini cfg conf properties xml old"
_SECRET_WORD = re.compile(
    rf"(?<![a-z])(?:{SECRET_WORDS.replace(' ', '|').replace('_', '[ _-]?')})s?(?![a-z])"
)
_DATA_NAME = re.compile(rf"[^.]*|.*\.(?:{DATA_SUFFIXES.replace(' ', '|')})")

# A header followed by real key material: a page that only mentions the header is indexed.
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----[^\0]{0,200}?[A-Za-z0-9+/]{60}")


def _compile(globs: dict[str, str]) -> list[tuple[str, re.Pattern[str]]]:
    return [
        (reason, re.compile("|".join(map(fnmatch.translate, names.split()))))
        for reason, names in globs.items()
    ]


_FILES, _FOLDERS = _compile(FILES), _compile(FOLDERS)


def reason_to_leave_out(path: str, is_folder: bool, siblings: Collection[str]) -> str | None:
    folder, _, name = path.rpartition("/")
    if is_folder and name == "vendor" and not PACKAGE_FILES.isdisjoint(siblings):
        return DEPENDENCIES
    name = name.lower()
    for reason, pattern in _FOLDERS if is_folder else _FILES:
        if pattern.match(name):
            return reason
    in_secret_folder = _SECRET_WORD.fullmatch(folder.rpartition("/")[2].lower())
    if not is_folder and (in_secret_folder or _SECRET_WORD.search(name)) and _DATA_NAME.fullmatch(name):
        return SECRET
    return None


def is_allowed(path: str, allow: Collection[str]) -> bool:
    """Whether a glob matches the entry's own name or path. An allowed folder's entries are judged anew."""
    forms = (path, path.rpartition("/")[2], f"{path}/")
    return any(fnmatch.fnmatchcase(form, glob) for glob in allow for form in forms)


def holds_private_key(text: str) -> bool:
    return _PRIVATE_KEY.search(text) is not None
