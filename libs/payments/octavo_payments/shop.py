"""The operator's own texts and logo, from OCTAVO_SHOP_FOLDER. They are read once, at start-up."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, ValidationError

from octavo_payments.settings import PaymentSettings, ShopSettings
from octavo_runtime.settings import BadSetting

TEXTS = {"terms": "Terms", "privacy": "Privacy", "imprint": "Imprint"}
_LOGOS = {"logo.svg": "image/svg+xml", "logo.png": "image/png", "logo.jpg": "image/jpeg"}


class Sample(BaseModel):
    title: str
    made_by: str
    source_language: str
    target_language: str
    source: list[str]
    translation: list[str]


@dataclass(frozen=True)
class Shop:
    settings: ShopSettings
    email: str | None
    texts: dict[str, str]
    """Markdown, by the names in `TEXTS`."""
    logo: Path | None
    sample: Sample | None

    @property
    def name(self) -> str:
        return self.settings.shop_name

    @property
    def logo_type(self) -> str | None:
        return _LOGOS[self.logo.name] if self.logo else None

    @property
    def terms_version(self) -> str | None:
        return hashlib.sha256(terms.encode()).hexdigest()[:12] if (terms := self.texts.get("terms")) else None

    def unset(self) -> list[str]:
        """What a shop for strangers would have, and this one lacks."""
        own = self.settings
        settings = {
            "SHOP_NAME": "shop_name" in own.model_fields_set,
            "SHOP_ADDRESS": own.shop_address,
            "SHOP_COUNTRY": own.shop_country,
            "SHOP_TAX_ID": own.shop_tax_id,
            "SUPPORT_EMAIL": self.email,
            "TAX_RATES or OCTAVO_STRIPE_TAX": own.tax_rates or own.stripe_tax,
        }
        files = {f"{name}.md": name in self.texts for name in TEXTS} | {"sample.json": self.sample, "a logo": self.logo}
        return [f"OCTAVO_{name}" for name, it in settings.items() if not it] + [
            name for name, it in files.items() if not it
        ]


def load() -> Shop:
    settings = ShopSettings.load()
    files = {it.name: it for it in settings.shop_folder.iterdir()} if settings.shop_folder else {}
    texts = {name: text for name in TEXTS if (text := _text(files.get(f"{name}.md")))}
    try:
        sample = Sample.model_validate_json(text) if (text := _text(files.get("sample.json"))) else None
    except ValidationError:
        raise BadSetting("OCTAVO_SHOP_FOLDER: sample.json is not as `octavo books sample` writes it.") from None
    logo = next((files[name] for name in _LOGOS if name in files), None)
    return Shop(settings, PaymentSettings.load().support_email, texts, logo, sample)


def _text(path: Path | None) -> str:
    try:
        return path.read_text("utf-8-sig").strip() if path else ""
    except UnicodeDecodeError:
        raise BadSetting(f"OCTAVO_SHOP_FOLDER: save {path and path.name} as UTF-8.") from None
