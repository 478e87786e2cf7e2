"""What each cell is taken for: a person's text, nothing, text, a tick, or a number with its candidates."""

from collections import defaultdict

from msgspec.structs import replace

from numerant.answers import Alternative, Cell
from numerant.pages.definition import Column
from numerant.pages.layout import CellAddress
from numerant.pages.lettering import SURE_TEXT, choose
from numerant.pages.recognised import Recognised
from numerant.pages.resolving.drafts import Draft, doubt
from numerant.tasks.base import FOREIGN
from numerant.tasks.number import values
from numerant.tasks.number.candidates import Candidate, weigh
from numerant.tasks.number.evidence import LEAST_ALTERNATIVE, MOST_ALTERNATIVES

POOLED = 10  # candidates that are kept once the column has ranked them
SURE_CHOICE = 0.93  # above what a choice gets that is only nearly spelt
SURE_TICK = 0.9


def open_draft(draft: Draft, correction: str | None, *, as_words: bool = False) -> None:
    """Give it candidates, or decide it. `as_words` is for a table's cell that has been shown to be no number."""
    found, column = draft.found, draft.column
    kind = column.kind if column else "number"
    is_blank = not (found.evidence or found.inked)
    if correction is not None:
        draft.decided = _corrected(draft, correction)
    elif found.settled:
        draft.decided = replace(found.settled)
    elif column and kind == "tick":
        draft.decided = _tick(draft)
    elif is_blank:
        draft.decided = draft.cell("", "blank", 0)
    elif as_words or kind == "skip" or (column and column.words):
        draft.decided = _words(draft)
    elif column and kind == "text":
        draft.decided = _text(draft, column)
    elif found.evidence:
        draft.candidates = weigh(found.evidence.texts, draft.rules)
        draft.favourite = draft.candidates[0]
    else:
        draft.decided = doubt(draft.cell("", "blank", 0), "It holds ink, but no number was found.")
    if draft.decided and draft.decided.corrected and kind == "number" and draft.decided.status == "ok":
        draft.candidates = [Candidate(draft.rules.as_meant(draft.decided.text), 1)]  # so that it teaches its column


def pool_by_value(draft: Draft) -> None:
    """`28` and `28,0`, or `x49` and `49`, are one number in a spreadsheet, so doubt between them costs nothing."""
    pools: dict[object, list[Candidate]] = defaultdict(list)
    for each in draft.candidates[:POOLED]:
        value = draft.value_of(each.text)
        keeps_text = value is None or each.text == values.DITTO or is_kept_as_text(each.text, draft.column)
        pools[each.text if keeps_text else (value, each.broken)].append(each)
    pooled = []
    for first, *others in pools.values():
        confidence = first.confidence + sum(each.confidence for each in others)
        pooled.append(Candidate(first.text, confidence, first.broken, first.preference) if others else first)
    draft.candidates = sorted(pooled, key=lambda each: -each.confidence * each.preference)


def is_kept_as_text(text: str, column: Column | None) -> bool:
    """Whether a spreadsheet would lose something of it as a number: an ID's zeros, or a choice's spelling."""
    text = text.strip(values.FILLER + " ")
    has_zeros = text[:1] == "0" and text[1:2].isdigit()
    if column is None:
        return has_zeros
    respelt = has_zeros or (bool(set(".,") & set(text)) and text.endswith("0"))
    if column.length or column.checksum or column.choices:
        return column.is_code or (respelt if column.choices else has_zeros)
    return column.is_code or (has_zeros and not column.is_quantity)


def _corrected(draft: Draft, text: str) -> Cell:
    """An empty text is a blank, and `?` is words. Any other stands, and `detail` names a rule that it breaks."""
    column = draft.column
    is_text = bool(column and column.kind == "text")
    is_blank = not text or (not is_text and draft.means_nothing(text))
    cell = draft.cell(text, "words" if text == FOREIGN else "blank" if is_blank else "ok", 1)
    cell.corrected = True
    if cell.status == "ok":
        meant = draft.rules.as_meant(text)
        cell.value = None if is_text or (value := draft.value_of(meant)) is None else values.as_json(value)
        if column and text != values.DITTO and (broken := _broken(column, meant)):
            cell.detail = f"{column.name} does not fit the rule {broken}"
    return cell


def _broken(column: Column, text: str) -> str | None:
    if column.kind == "tick":
        return None if text in ("0", "1") else "that a tick is 1 or 0"
    return (broken := column.broken_by(text)) and column.describe(broken)


def sure_letters(region: Recognised) -> str | None:
    """What it says as text, if that is sure."""
    text, confidence = max((region.letters or {}).items(), key=lambda each: each[1], default=("", 0))
    return text if confidence >= SURE_TEXT and FOREIGN not in text else None


def _words(draft: Draft) -> Cell:
    text = None if draft.column and draft.column.words else sure_letters(draft.found)
    return draft.cell(text or FOREIGN, "words", (draft.found.letters or {}).get(text or FOREIGN, 0))


def _text(draft: Draft, column: Column) -> Cell:
    # A column that was given this kind after its page was read has only what looked like text read as text.
    as_number = draft.found.evidence.texts if draft.found.evidence else {}
    if (ditto := as_number.get(values.DITTO, 0)) >= draft.origin.threshold and isinstance(
        draft.found.address, CellAddress
    ):
        return draft.cell(values.DITTO, "ok", ditto)
    texts = draft.found.letters or as_number
    ranked = (column.choices and choose(texts, column.choices)) or sorted(texts.items(), key=lambda each: -each[1])
    (text, confidence), *others = ranked or [(FOREIGN, 0)]
    alternatives = [
        Alternative(other, None, round(odds, 6))
        for other, odds in others[:MOST_ALTERNATIVES]
        if odds >= LEAST_ALTERNATIVE
    ]
    is_sure = confidence >= (SURE_CHOICE if column.choices else SURE_TEXT)
    cell = draft.cell(text, "ok" if is_sure else "uncertain", confidence, alternatives)
    if FOREIGN in text or not text:
        return doubt(cell, "It cannot be read as print or as capitals.")
    broken = _broken(column, text)
    return doubt(cell, f"What is written does not fit the rule {broken}.") if broken else cell


def _tick(draft: Draft) -> Cell:
    found = draft.found
    chance = found.tick if found.tick is not None else 0.5 if found.evidence or found.inked else 0
    confidence = max(chance, 1 - chance)
    cell = draft.cell(str(int(chance >= 0.5)), "ok" if confidence >= SURE_TICK else "uncertain", confidence)
    cell.value = int(cell.text)
    return cell
