"""Saved logins, which browsers export beside their histories and which are never read."""

import re
from collections.abc import Iterable

HOLDS_PASSWORDS = "has a password column, so it is never read"
_PASSWORD = re.compile(
    r"(?:login|user|saved|encrypted|account|site)?"
    r"(?:pass(?:word|wort|wd|phrase)s?|pwd|otpauth|kennwort|motdepasse|contraseña|senha"
    r"|palavrapasse|wachtwoord|hasło|heslo|jelszó|parol[aă]|şifre|lösenord|passord|adgangskode"
    r"|salasana|пароль|パスワード|密[码碼]|비밀번호|كلمةالمرور|סיסמה|katasandi|mậtkhẩu)"
    r"(?:value|hash|\d)?"
)
_NOT_THE_NAME = re.compile(r"\([^()]*\)|[\W_]")


def has_password_column(header: Iterable[str]) -> bool:
    names = {_NOT_THE_NAME.sub("", name.casefold()) for name in header}
    # Without a user beside it, "pass" is the outcome of a check.
    is_login = "pass" in names and not names.isdisjoint({"user", "username", "login", "email"})
    return is_login or any(map(_PASSWORD.fullmatch, names))
