"""Finds passwords, tokens and keys: by the name of their setting, and by their format."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

from savflow.core.secrets import REFERENCE
from savflow.formula.tokens import tokenize

# Names are matched by their last words, so `maxTokens`, `tokenUrl` and `Token Count` are none of these.
_CERTAIN_NAME = (
    r"pass(word|wd|phrase|code)|pwd|secret|\w+ token|(api|access|auth|refresh)token"
    r"|(api|access|private|secret|subscription|licen[cs]e|signing|encryption|auth|app|consumer) ?key"
)
# These also name columns and ordinary settings.
_LIKELY_NAME = (
    r"token|auth|authori[sz]ation|authentication|bearer|jwt|cookie|credentials?|pass|pw|sig|signature"
    r"|sas|hmac|\w*sess(ion)? ?id|session|appid|(rl|resource)key|tempauth"
)
_PAGING_NAME = r"(page|next|continuation|cursor|sync|skip|delta|max|idempotency) (token|key)"
_REQUEST_PART = r"headers?|cookies?|auth\w*|credentials?|body|payload|query|form|param(eter)?s"
_NAME_KEY = r"key|name|header|param(eter)?|field|k"
_VALUE_KEY = r"values?|val|default|v"
_FORMULA_KEYS = ("expression", "expr", "dataFilterExpr")

_SCHEME = r"(?i:bearer|basic|token|digest|oauth|api-?key|ssws) +"
_PLACEHOLDER = rf"\{{\{{[^{{}}]*\}}\}}|{REFERENCE}"
_NO_SECRET = (
    r"(?i:none|null|true|false|required|optional|basic|bearer|token|digest|oauth ?[12]?|api[ _-]?key|header"
    r"|string|integer|number|boolean|date|datetime|binary|unknown)|\$[A-Z_]+|@[A-Za-z_]+|%s|[*•]+|<[^<>]*>|\W?"
)
_WORDS = r"[A-Za-z][a-z]{0,14}([ _]?[A-Z]?[a-z]{1,14}|[ _][A-Z]{1,6}|[ _][0-9]{1,4}){0,5}+|[A-Z]{1,8}"

# Tokens that their issuers give a recognisable form.
_TOKEN = r"""(?x)(?:
      eyJ(?<![\w-]eyJ)[\w-]{8,}+\.[\w-]{2,}+\.[\w-]*+           # JWT
    | (?:AKIA|ASIA)[A-Z0-9]{16}\b                               # AWS
    | AIza[\w-]{30,} | ya29\.[\w.-]{20,} | GOCSPX-[\w-]{20,}    # Google
    | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,} | glpat-[\w-]{20,}
    | xox[a-z]-[\w-]{10,} | xapp-[\w-]{20,}                     # Slack
    | [sr]k_(?:live|test)_\w{10,} | whsec_\w{20,}               # Stripe
    | sk-(?=[\w-]{0,200}?[A-Z0-9])[\w-]{20,}                    # OpenAI, Anthropic
    | SG\.[\w-]{16,}\.[\w-]{16,} | shp(?:at|ss|ca|pa)_\w{20,} | pat-[a-z]{2}[0-9]-[\w-]{30,}
    | (?:hf|npm|gsk)_[A-Za-z0-9]{30,} | dapi[0-9a-f]{32}
    | -----BEGIN[A-Z ]*PRIVATE\ KEY-----(?s:.{1,10000}?)-----END[A-Z ]*PRIVATE\ KEY-----
)"""
# Each form above has one of these, which are much quicker to look for.
_TOKEN_STARTS = (
    *("eyJ", "AKIA", "ASIA", "AIza", "ya29.", "GOCSPX"),
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "pat-", "xox", "xapp-"),
    *("k_live", "k_test", "whsec_", "sk-", "SG.", "shp", "hf_", "npm_", "gsk_", "dapi", "-----"),
)
_IN_A_URL = r"""[^\s"'`<>{}\\]"""
# Anyone with such a link can use it. The host name is kept, since it identifies the system.
_SHARED_LINK = rf"""(?xi)https?://(?:
      [\w.-]+\.sharepoint\.com/(?=:[a-z]:/[a-qs-z]/|[\w/%-]{{0,200}}guestaccess\.aspx)
    | 1drv\.ms/ | [\w.-]*box\.com/(?:s|sh|scl/f[io])/
    | (?:drive|docs)\.google\.com/(?={_IN_A_URL}{{0,300}}?[?&]usp=(?:shar|drive_link))
    | hooks\.(?:slack|zapier)\.com/\w+/ | [\w.-]+\.webhook\.office\.com/ | discord(?:app)?\.com/api/webhooks/
)(?P<value>{_IN_A_URL}*[^\s"'`<>{{}}\\.,;)$])"""
_URL_PASSWORD = r"""://[^\s/?#:"'<>]*:(?P<value>[^\s/?"<>]+)@"""
_URL_USER = r"""://(?P<value>[\w.~%+=-]+):?@"""
_JWT_KEY = r"""(?is)JWT_ENCODE\s*\([^,()]*,\s*(["'])(?P<value>(?:\\.|(?!\1)[^\\])++)"""

_NAME = r"(?<![\w.-])(?P<name>(?i:(?:api|access|secret|private|client) )?[\w.-]{2,60}+)"
_JOINED = r"""(?:["'] *[,+] *["'])?"""  # a formula may join a name and its value
# `?api_key=…`, a form or a connection string.
_ASSIGNED = rf"""(?:^|[?&;#](?<!&&) ?){_NAME}={_JOINED}(?P<value>(?:{_PLACEHOLDER}|[^\s&;"'`<>{{}}\\])++)"""
_HEADER_LINE = rf"(?m)^[ \t]*{_NAME}: *(?P<value>[^\r\n]+)"
_QUOTED = rf"""(?P<quote>\\?["']){_NAME}(?P=quote)\s*:\s*(?P<q>\\?["'])(?P<value>(?:(?!(?P=q))(?:\\.|.))++)"""
_ELEMENT = rf"<(?:\w+:)?{_NAME}(?: [^<>]*)?>(?P<value>[^<>]+)</"
_IN_PROSE = rf"{_NAME}(?P<between>[`*]* ?[:=]=?\** ?| is | )"
_PROSE_VALUE = (
    rf"""["'`]?(?P<scheme>{_SCHEME}{_JOINED})?"""
    rf"""(?P<value>(?:{_PLACEHOLDER}|(?!&[\w.-]{{1,60}}[=;])[^\s"'`<>(){{}}\[\],;\\])++)"""
)
_AFTER_SCHEME = rf"\b(?:[Bb]earer|Basic) +{_JOINED}(?P<value>[\w.~+/=-]+)"
# Every credential except a `_TOKEN` has one of these words nearby, so most text can be skipped.
_PROSE_HINTS = ("key", "token", "secret", "pass", "pw", "auth", "cookie")  # all that `_in_prose` needs
_HINTS = (
    *_PROSE_HINTS,
    *("cred", "sig", "bearer", "basic", "sess", "jwt", "sas", "hmac", "appid", "://", "code", "header"),
)
# A match of each pattern contains one of these. Compiling them all would add a tenth to a short command.
_MARKS = {
    **dict.fromkeys((_SHARED_LINK, _URL_PASSWORD, _URL_USER), ("://",)),
    _JWT_KEY: ("jwt_encode",),
    _AFTER_SCHEME: ("bearer ", "basic "),
    _ASSIGNED: ("=",),
    _HEADER_LINE: (":",),
    _QUOTED: ('"', "'"),
    _ELEMENT: ("</",),
    _IN_PROSE: _PROSE_HINTS,
}


class Credential(NamedTuple):
    start: int
    end: int
    label: str  # what it is, such as `Authorization` or `password`


class TextLocation(NamedTuple):
    """The location of a text in a JSON value."""

    path: tuple[str, ...] = ()  # the keys that lead to it; a name and value pair counts as one key
    in_request: bool = False  # in headers, a body, parameters and the like
    of_column: bool = False  # it is a value for the column that ends the path

    def below(self, name: str) -> "TextLocation":
        return TextLocation((*self.path, name), self.in_request or _ends_in(_REQUEST_PART, name))


def map_texts(value: Any, change: Callable[[str, TextLocation], str], place: TextLocation) -> Any:
    """A JSON value with `change` applied to each text, keys included."""
    if isinstance(value, str):
        return change(value, place)
    if isinstance(value, list):
        if place.in_request and len(value) == 2 and isinstance(value[0], str) and _is_secret_name(value[0]):
            return [change(value[0], TextLocation()), map_texts(value[1], change, place.below(value[0]))]
        return [map_texts(entry, change, place) for entry in value]
    if isinstance(value, dict):
        return {
            change(key, _NO_PLACE): map_texts(entry, change, _place_of(key, value, place))
            if isinstance(entry, str | list | dict)
            else entry
            for key, entry in value.items()
        }
    return value


_NO_PLACE = TextLocation()


@lru_cache(maxsize=4096)  # steps repeat the same keys and settings
def credentials_in(text: str, place: TextLocation = _NO_PLACE) -> Sequence[Credential]:
    """The credentials in one text, in order."""
    found = [*_by_place(text, place), *_by_pattern(text, place)]
    return replaceable_parts(found, text, place) if found else found


def values_in(value: Any, place: TextLocation = _NO_PLACE) -> dict[str, str]:
    """Each credential in a JSON value, with its label."""
    values: dict[str, str] = {}

    def collect(text: str, place: TextLocation) -> str:
        for start, end, label in credentials_in(text, place):
            values.setdefault(text[start:end], label)
        return text

    map_texts(value, collect, place)
    return values


def may_hold_credentials(text: str) -> bool:
    """A quick test of a whole file or some JSON, so that most can skip the full search."""
    return _has_hint(text) or _has_token_start(text)


def replaceable_parts(found: Iterable[Credential], text: str, place: TextLocation) -> list[Credential]:
    """Sorts the credentials and joins overlapping ones. In a formula, keeps only those inside quotes."""
    if is_formula(place):
        quoted = [token.span for token in tokenize(text) if token.kind == "text"]
        found = [each for each in found if any(a < each.start and each.end < b for a, b in quoted)]
    joined: list[Credential] = []
    for each in sorted(found, key=lambda each: (each.start, -each.end)):
        if joined and each.start < joined[-1].end:
            joined[-1] = joined[-1]._replace(end=max(joined[-1].end, each.end))
        else:
            joined.append(each)
    return joined


def is_formula(place: TextLocation) -> bool:
    return any(key in _FORMULA_KEYS for key in place.path[-1 - place.of_column :])


def looks_generated(text: str, shortest: int = 8) -> bool:
    """Letters and digits mixed, and neither words nor a code such as INV-2025-001."""
    return (
        len(text) >= shortest
        and bool(re.search("[0-9]", text) and re.search("[A-Za-z]", text))
        and not re.fullmatch(rf"{_WORDS}|[A-Z]{{1,5}}(-[0-9]{{1,6}})+", text)
    )


def _place_of(key: str, parent: dict[str, Any], place: TextLocation) -> TextLocation:
    if key == "expression" and isinstance(target := parent.get("tgtCol"), dict):
        return TextLocation((*place.path, key, str(target.get("name"))), of_column=True)
    if not _ends_in(_VALUE_KEY, key):
        return place.below(key)
    names = [name for at, name in parent.items() if isinstance(name, str) and _ends_in(_NAME_KEY, at)]
    name = next(filter(_is_secret_name, names), None)
    if name is None and (not names or _is_secret_name("".join(place.path[-1:]))):
        return place  # as in `auth: {key: X-Own, value: …}`
    name = name or names[0]
    return place.below(name)._replace(of_column="conditionalOperator" in parent)


def _by_place(text: str, place: TextLocation) -> Iterator[Credential]:
    if not place.path:
        return
    name = place.path[-1]
    if place.of_column:
        if _ends_in(_CERTAIN_NAME, name) and (only := re.fullmatch(r"""\s*["']?([^\s"']+)["']?\s*""", text)):
            yield from [Credential(*only.span(1), name)] if looks_generated(only[1]) else ()
    elif _is_secret_name(name) or place.in_request or _ends_in("secrets", "".join(place.path[-2:-1])):
        yield from _named(name, text, 0, place)


def _named(name: str, value: str, offset: int, place: TextLocation) -> Iterator[Credential]:
    """The secret part of a named value. `offset` is where the value starts in its text."""
    scheme = re.match(rf"\s*({_SCHEME})?", value)
    start = scheme.end() if scheme else 0
    rest = value[start:].rstrip()
    if not _is_secret(name, rest, place):
        return
    if not re.search(_PLACEHOLDER, rest):
        yield Credential(offset + start, offset + start + len(rest), name)
        return
    for part in re.finditer(rf"{_PLACEHOLDER}|(?P<own>[\w.~+/%-]+=*(?![\w{{$]))", rest):
        if part["own"] and looks_generated(part["own"], 6):
            yield Credential(offset + start + part.start(), offset + start + part.end(), name)


def _is_secret(name: str, value: str, place: TextLocation) -> bool:
    if re.fullmatch(_NO_SECRET, value) or _ends_in(_PAGING_NAME, name):
        return False
    wordy = bool(re.fullmatch(_WORDS, value))
    if wordy and not place.in_request and value[0].isupper() and _is_secret_name(value):
        return False  # a column's name, as in `password: Password`
    parent = "".join(place.path[-2:-1])
    if _ends_in(_CERTAIN_NAME, name) or name == "token" or _ends_in("cookies|secrets", parent):
        return True
    if re.match("https?://", value):
        return False
    if _ends_in(_LIKELY_NAME, name):
        return place.in_request or not wordy
    if not place.in_request:
        return _ends_in(r"\w+ key", name) and _is_long_and_random(value, 32)
    if any(_ends_in("headers?|auth\\w*", key) for key in place.path[-2:-1]) and name != "key":
        return _ends_in("key|auth .*", name) or (
            not _ends_in("id|etag|match", name) and _is_long_and_random(value)
        )
    if name.lower() == "key":
        return looks_generated(value, 10) or _is_long_and_random(value)
    return _ends_in("key|code", name) and _is_long_and_random(value)


def _by_pattern(text: str, place: TextLocation) -> Iterator[Credential]:
    if len(text) < 6:
        return
    for match in re.finditer(_TOKEN, text) if _has_token_start(text) else ():
        if not text[match.start() - 1 : match.start()].isalnum():
            yield Credential(*match.span(), "token")
    if not _has_hint(text):
        return
    for pattern, label in ((_SHARED_LINK, "link"), (_URL_PASSWORD, "password"), (_JWT_KEY, "JWT key")):
        for match in _matches(pattern, text):
            if not re.search(_PLACEHOLDER, match["value"]) and not re.fullmatch(r"\{.*\}", match["value"]):
                yield Credential(*match.span("value"), label)
    for pattern, shortest in ((_URL_USER, 16), (_AFTER_SCHEME, 8)):
        for match in _matches(pattern, text):
            if looks_generated(value := match["value"].rstrip("."), shortest):
                yield Credential(match.start("value"), match.start("value") + len(value), "token")
    named = [(_ASSIGNED, TextLocation(in_request=True)), (_QUOTED, place), (_ELEMENT, place)]
    if any(_ends_in("headers?", key) for key in place.path[-1:]):
        named.append((_HEADER_LINE, place.below("")))
    for pattern, at in named:
        for match in _matches(pattern, text):
            yield from _named(match["name"], match["value"], match.start("value"), at)
    yield from _in_prose(text)
    yield from _in_json(text, place)


def _in_prose(text: str) -> Iterator[Credential]:
    """As in `Password: hunter2`. A name alone proves little here, so the value must look like a secret."""
    read = 0
    for lead in _matches(_IN_PROSE, text):
        name, between = lead["name"], lead["between"]
        certain = _ends_in(_CERTAIN_NAME, name)
        if lead.end() < read or not (certain or _ends_in("token|cookie|authori[sz]ation", name)):
            continue
        if match := re.compile(_PROSE_VALUE).match(text, lead.end()):
            value, read = match["value"].rstrip("."), match.end()
            # `Token` may be a column's name, and after a space there may just be an ordinary word.
            doubtful = between == " " or (not certain and (between[0] == "`" or name == "Token"))
            generated = looks_generated(value, 12 if doubtful else 6 if certain else 10)
            if generated or (match["scheme"] and not doubtful and not re.fullmatch(_WORDS, value)):
                yield from _named(name, value, match.start("value"), TextLocation(in_request=True))


def _in_json(text: str, place: TextLocation) -> Iterator[Credential]:
    """Headers and bodies may be JSON inside a text."""
    if text.lstrip()[:1] in ("{", "["):
        with suppress(ValueError, RecursionError):
            for value, label in values_in(json.loads(text), place).items():
                escaped = {json.dumps(value, ensure_ascii=plain)[1:-1] for plain in (True, False)}
                for match in re.finditer(rf"(?<!\w)(?:{'|'.join(map(re.escape, escaped))})(?!\w)", text):
                    yield Credential(*match.span(), label)


def _matches(pattern: str, text: str) -> Iterable[re.Match[str]]:
    lowered = text.lower()
    return re.finditer(pattern, text) if any(mark in lowered for mark in _MARKS[pattern]) else ()


def _has_token_start(text: str) -> bool:
    return any(map(text.__contains__, _TOKEN_STARTS))


def _has_hint(text: str) -> bool:
    lowered = text.lower().replace("passthrough", "")
    return any(map(lowered.__contains__, _HINTS))


def _is_long_and_random(value: str, shortest: int = 20) -> bool:
    runs = re.findall(rf"[A-Za-z0-9+/]{{{shortest},}}|[0-9a-f]{{8}}-[0-9a-f-]{{27}}", value)
    return " " not in value and any(map(looks_generated, runs))


def _is_secret_name(name: str) -> bool:
    return _ends_in(f"{_CERTAIN_NAME}|{_LIKELY_NAME}|key", name)


@lru_cache(maxsize=8192)
def _ends_in(pattern: str, name: str) -> bool:
    """Whether a name's last words match, as in `apiKey`, `X-API-Key` or `api_key_2`."""
    words = re.findall("[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name[-100:])
    return bool(re.search(rf"\b(?:{pattern})$", " ".join(words).lower()))
