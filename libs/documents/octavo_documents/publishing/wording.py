"""The few words that Octavo itself puts into a book. They are model-written, and no native speaker has checked them."""

import re
from typing import NamedTuple

from octavo_documents.languages import primary


class Words(NamedTuple):
    contents: str
    original_title: str
    translation: str
    machine: str
    reviewed: str
    partly_reviewed: str


_WORDS = {
    "ar": "المحتويات|العنوان الأصلي|ترجمة|ترجمة آلية|ترجمة آلية خضعت لمراجعة بشرية|ترجمة آلية خضعت لمراجعة بشرية جزئية",
    "bg": "Съдържание|Оригинално заглавие|Превод|Машинен превод|Машинен превод, прегледан от човек"
    "|Машинен превод, частично прегледан от човек",
    "ca": "Índex|Títol original|Traducció|Traducció automàtica|Traducció automàtica amb revisió humana"
    "|Traducció automàtica amb revisió humana parcial",
    "cs": "Obsah|Původní název|Překlad|Strojový překlad|Strojový překlad zkontrolovaný člověkem"
    "|Strojový překlad částečně zkontrolovaný člověkem",
    "da": "Indhold|Originaltitel|Oversættelse|Maskinoversættelse|Maskinoversættelse, gennemset af mennesker"
    "|Maskinoversættelse, delvist gennemset af mennesker",
    "de": "Inhalt|Originaltitel|Übersetzung|Maschinelle Übersetzung|Maschinelle Übersetzung, von Menschen geprüft"
    "|Maschinelle Übersetzung, teilweise von Menschen geprüft",
    "el": "Περιεχόμενα|Τίτλος πρωτοτύπου|Μετάφραση|Μηχανική μετάφραση|Μηχανική μετάφραση με ανθρώπινο έλεγχο"
    "|Μηχανική μετάφραση με μερικό ανθρώπινο έλεγχο",
    "en": "Contents|Original title|Translation|Machine translation|Machine translation, reviewed by people"
    "|Machine translation, partly reviewed by people",
    "es": "Índice|Título original|Traducción|Traducción automática|Traducción automática con revisión humana"
    "|Traducción automática con revisión humana parcial",
    "fa": "فهرست|عنوان اصلی|ترجمه|ترجمهٔ ماشینی|ترجمهٔ ماشینی با بازبینی انسانی|ترجمهٔ ماشینی با بازبینی انسانی جزئی",
    "fi": "Sisällys|Alkuteos|Käännös|Konekäännös|Ihmisen tarkistama konekäännös|Osittain ihmisen tarkistama konekäännös",
    "fr": "Table des matières|Titre original|Traduction|Traduction automatique"
    "|Traduction automatique avec relecture humaine|Traduction automatique avec relecture humaine partielle",
    "he": "תוכן העניינים|שם המקור|תרגום|תרגום מכונה|תרגום מכונה שעבר בדיקה אנושית|תרגום מכונה שעבר בדיקה אנושית חלקית",
    "hi": "विषय-सूची|मूल शीर्षक|अनुवाद|मशीनी अनुवाद|मशीनी अनुवाद, मानव द्वारा समीक्षित"
    "|मशीनी अनुवाद, आंशिक रूप से मानव द्वारा समीक्षित",
    "hu": "Tartalom|Eredeti cím|Fordítás|Gépi fordítás|Ember által ellenőrzött gépi fordítás"
    "|Részben ember által ellenőrzött gépi fordítás",
    "id": "Daftar Isi|Judul asli|Terjemahan|Terjemahan mesin|Terjemahan mesin, ditinjau oleh manusia"
    "|Terjemahan mesin, sebagian ditinjau oleh manusia",
    "it": "Indice|Titolo originale|Traduzione|Traduzione automatica|Traduzione automatica con revisione umana"
    "|Traduzione automatica con revisione umana parziale",
    "ja": "目次|原題|翻訳|機械翻訳|機械翻訳（人による校閲済み）|機械翻訳（一部は人による校閲済み）",
    "ko": "차례|원제|번역|기계 번역|사람이 검토한 기계 번역|사람이 일부 검토한 기계 번역",
    "nb": "Innhold|Originaltittel|Oversettelse|Maskinoversettelse|Maskinoversettelse, gjennomgått av mennesker"
    "|Maskinoversettelse, delvis gjennomgått av mennesker",
    "nl": "Inhoud|Oorspronkelijke titel|Vertaling|Machinevertaling|Machinevertaling, door mensen nagekeken"
    "|Machinevertaling, deels door mensen nagekeken",
    "pl": "Spis treści|Tytuł oryginału|Przekład|Tłumaczenie maszynowe|Tłumaczenie maszynowe sprawdzone przez człowieka"
    "|Tłumaczenie maszynowe częściowo sprawdzone przez człowieka",
    "pt": "Índice|Título original|Tradução|Tradução automática|Tradução automática com revisão humana"
    "|Tradução automática com revisão humana parcial",
    "ro": "Cuprins|Titlul original|Traducere|Traducere automată|Traducere automată cu revizie umană"
    "|Traducere automată cu revizie umană parțială",
    "ru": "Содержание|Название оригинала|Перевод|Машинный перевод|Машинный перевод, проверенный человеком"
    "|Машинный перевод, частично проверенный человеком",
    "sv": "Innehåll|Originalets titel|Översättning|Maskinöversättning|Maskinöversättning, granskad av människor"
    "|Maskinöversättning, delvis granskad av människor",
    "th": "สารบัญ|ชื่อต้นฉบับ|การแปล|การแปลด้วยเครื่อง|การแปลด้วยเครื่อง ตรวจทานโดยมนุษย์|การแปลด้วยเครื่อง ตรวจทานโดยมนุษย์บางส่วน",
    "tr": "İçindekiler|Özgün adı|Çeviri|Makine çevirisi|İnsan tarafından gözden geçirilmiş makine çevirisi"
    "|Kısmen insan tarafından gözden geçirilmiş makine çevirisi",
    "uk": "Зміст|Назва оригіналу|Переклад|Машинний переклад|Машинний переклад, перевірений людиною"
    "|Машинний переклад, частково перевірений людиною",
    "vi": "Mục lục|Tên nguyên tác|Bản dịch|Bản dịch máy|Bản dịch máy đã được con người hiệu đính"
    "|Bản dịch máy đã được con người hiệu đính một phần",
    "zh": "目录|原书名|翻译|机器翻译|机器翻译（经人工审校）|机器翻译（部分经人工审校）",
    "zh-hant": "目錄|原書名|翻譯|機器翻譯|機器翻譯（經人工審校）|機器翻譯（部分經人工審校）",
}
_ALIASES = {"no": "nb", "zh-tw": "zh-hant", "zh-hk": "zh-hant"}
_ARTICLES = {
    "ca": "els?|la|les|una?|l['’]",
    "da": "de[nt]?|e[nt]",
    "de": "de[mnrs]|die|das|eine[mnrs]?|ein",
    "en": "the|an?",
    "es": "el|las?|los|un[ao]s|una?",
    "fr": "les?|la|une?|l['’]",
    "hu": "az?|egy",
    "it": "il|l[aeo]|i|gli|un[ao]?|(?:l|un)['’]",
    "nb": "de[nt]?|e[int]",
    "nl": "de|het|een",
    "pt": "[ao]s?|uma?",
    "sv": "de[nt]?|en|ett",
}


def _key(language: str) -> str | None:
    tags = ("-".join(language.lower().split("-")[:2]), primary(language))
    return next((key for tag in tags if (key := _ALIASES.get(tag, tag)) in _WORDS), None)


def has_words(language: str) -> bool:
    return _key(language) is not None


def words(language: str) -> Words:
    return Words(*_WORDS[_key(language) or "en"].split("|"))


def labelled(label: str, text: str, language: str) -> str:
    return label + {"fr": "\u00a0: ", "ja": "：", "zh": "："}.get(primary(language), ": ") + text


def title_key(title: str, language: str) -> str:
    """As a catalogue sorts it: "Zeitmaschine, Die"."""
    articles = _ARTICLES.get(_key(language) or "")
    found = articles and re.match(rf"({articles})(?:(?<=['’])| +)(\S.*)", title, re.I)
    return f"{found[2]}, {found[1]}" if found else title
