"""Words that suggest a total or a balance. They only support a row's shape and arithmetic."""

import re
from functools import lru_cache

_TOTAL = (
    r"(sub|sous|sotto)?-?tota(l|ls|le|li|les|les|is|ux|al|lt|alt)|\w*summ[ae]|sum(?!\()|suma|soma|somme|som"
    r"|gesamt\w*"
    r"|insgesamt|\w*ergebnis|eindtotaal|razem|ogółem|celkem|součet|spolu|összesen|yhteensä|i alt|toplam"
    r"|ukupno|skupaj|kokku|jumlah|итого|всего|разом|σύνολο|tổng|المجموع|الإجمالي"
)
_UNSPACED_TOTAL = "合計|合计|小計|小计|総計|总计|總計|합계|소계|총계"
_BALANCE = (
    r"balance|\w*saldo\w*|solde|\w*bestand|kontostand|\w*vortrag|übertrag|zůstatek|egyenleg|bakiye|остаток"
    r"|сальдо|(brought|carried) (forward|down)|[bc]/(f|d|fwd)|report à nouveau|à reporter"
)
_UNSPACED_BALANCE = "残高|余额|餘額|繰越|잔액"
_FILLER = (
    r"grand|sub|sous|g[eé]n[eé]ral[e]?|geral|for|of|the|all|at|as|on|per|au|am|al|du|de|net|gross|amount|report"
    r"|period|month|year|page|account|statement|opening|closing|beginning|ending|starting|start|end|previous|new"
    r"|initial|inicial|iniziale|finale?|anterior|ancien|nouveau|alter|neuer|forward|ouverture|clôture|d"
    r"|day|daily|do|dia|atual|available|ledger|current|book|vom|zum|eur|usd|gbp|chf|créditeur|débiteur"
)
_TOTAL_WORD = re.compile(rf"(?i)\b({_TOTAL})\b|{_UNSPACED_TOTAL}|^\*+$")
_BALANCE_WORD = re.compile(rf"(?i)\b({_BALANCE})\b|{_UNSPACED_BALANCE}")
_ANY_WORD = re.compile(rf"(?i)\b({_TOTAL}|{_BALANCE}|{_FILLER})\b|{_UNSPACED_TOTAL}|{_UNSPACED_BALANCE}")
_RESULT_WORD = re.compile(
    r"(?i)\b(profit|loss|margin|ebit(da)?|(net|gross|operating) (income|pay|earnings|result)"
    r"|\w*gewinn|\w*überschuss|résultat|marge|resultado|margen|lucro|utile|resultaat|\w*winst)\b"
)
_CONTINUED = re.compile(
    r"(?i)\b(continued|cont['’]?d|fortsetzung|fortgesetzt|vervolg|continúa|à suivre)\b|\(suite\)"
)


def says_total(label: str) -> bool:
    return bool(_TOTAL_WORD.search(label))


def says_balance(label: str) -> bool:
    return bool(_BALANCE_WORD.search(label))


def says_result(label: str) -> bool:
    return bool(_RESULT_WORD.search(label))


def says_continued(label: str) -> bool:
    return bool(_CONTINUED.search(label))


def has_side(label: str) -> bool:
    return label != sideless(label)


def sideless(label: str) -> str:
    """Without a mark for debit or credit, from a column of its own."""
    return re.sub(r" ([CDHS]|CR|DR|Bij|Af)$", "", label)


def is_bare_balance(label: str) -> bool:
    """`Balance` alone may be what was left to pay after a deposit."""
    return label.lower() in ("balance", "saldo", "solde")


def may_be_a_shop(label: str) -> bool:
    return label.lower().startswith("new balance")


def unspaced(label: str) -> str:
    """Printed reports stress a word as `T O T A L`."""
    return label.replace(" ", "") if re.fullmatch(r"([^\W\d] ){3,}[^\W\d]", label) else label


@lru_cache(maxsize=50_000)  # a long file repeats most of its labels
def has_a_word(cell: str) -> bool:
    return says_total(word := unspaced(cell)) or says_balance(word)


def names_nobody(label: str) -> bool:
    """True of `Grand total` and `Balance at 31.03.`, but not of `Total Energies` or `Balance transfer`."""
    return not any(map(str.isalpha, _ANY_WORD.sub("", label)))
