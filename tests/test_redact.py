import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.redact import Secret, redact, secrets

RANDOM = "a1B2c3D4e5" * 4
KEY_BLOCK = f"-----BEGIN RSA PRIVATE KEY-----\n{RANDOM}\n{RANDOM}"
# Each secret stands between « and ».
SECRET = [
    *[f"use «{start}{RANDOM}», please" for start in ("sk-ant-", "hch-v3-", "ghp_", "xoxb-", "AIza", "hf_", "sk_live_")],
    f"密钥«sk-{RANDOM}»。",
    f"id «AKIA{'A1' * 8}» here",
    f"got «eyJ{RANDOM}.eyJ{RANDOM}.{RANDOM}» back",
    f"key: «{KEY_BLOCK}\n-----END RSA PRIVATE KEY-----» done",
    f"«{KEY_BLOCK}»\nand it was cut off",
    "postgres://ada:«p@ss:w0rd»@db.example/shop",
    "redis://:«hunter»@localhost",
    f"https://«{RANDOM}»@git.example/shop.git",
    "curl -H 'Authorization: Bearer «abc»' localhost",
    '{"authorization": "Basic «YWRhOnB3»"}',
    "PGPASSWORD=«not-real-123» psql shop",
    'export AWS_SECRET_ACCESS_KEY="«two words»" && make',
    "DB_PASS=«secret» STRIPE_KEY=«abcdefgh» ./run",
    "password=«mypassword»",
    "password=«my.secret»",
    "Server=db;Pwd=«abc»;Database=shop",
    "GET /items?access_token=«abc123»&page=2",
    '{"apiKey": "«a\\"b»", "n": 1}',
    '"{\\"password\\": \\"«abc»\\"}"',
    "db:\n  password: «sunflower»\n  api_key: «abcdef»\n  port: 5432",
    "password = '«abc»'",
    "tool --password «hunter» --api-key=«abc» --verbose",
    "mysql -u root -p«hunter» shop",
    "sshpass -p '«a b»' ssh host",
    "docker login -u ada -p «hunter»",
    "curl -sS -u ada:«hunter» localhost",
    "my password is «hunter2!»",
    "Ada's wifi password is «sunflower».",
    "The password for her bank account is «Tr0ub4dor&3», she said",
    'The passphrase is "«correct horse battery»".',
    "Ada changed her password to «hunter2» today",
    "Ada uses the password «hunter2!» for her router",
    "Her PIN is «4821».",
    "Wifi password: «sunflower»",
]
PLAIN = [
    "I forgot my password yesterday",
    "My password is too short, and the old password was stolen.",
    "The password is stored in 1Password. The password is required.",
    "Her password manager is 1Password, and a password is 12 characters long.",
    "The secret is patience. Her secret: butter",
    "The token is expired. The pin is blue.",
    "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 and 123e4567-e89b-12d3-a456-426614174000",
    "max_tokens=800 token=5 PRIMARY_KEY=id PWD=/home/ada",
    "PASSWORD=$DB_PASSWORD API_KEY=<your-key> TOKEN=${TOKEN}",
    'connect(password=password, api_key=self.api_key); token = os.environ["X"]',
    "def login(password: str, token: Token | None): return password == other",
    "a task-management-and-planning-tool, and sk-learn-is-a-library-name",
    "https://example.com:8080/a@b and ssh://git@example.com/shop and ada@example.com",
    "mysql -u root -p shop; mkdir -p src; docker login --password-stdin",
    "Authorization: required. She is the bearer of bad news.",
]


def unmarked(text):
    return text.replace("«", "").replace("»", "")


@pytest.mark.parametrize("marked", SECRET)
def test_only_the_secret_is_replaced(marked):
    start, *rest = marked.split("«")
    expected = start + "".join("[redacted]" + part.partition("»")[2] for part in rest)
    assert redact(unmarked(marked)) == expected
    assert secrets(expected) == []


@pytest.mark.parametrize("text", PLAIN)
def test_ordinary_text_is_left_alone(text):
    assert redact(text) == text


def test_secrets_have_a_kind_and_a_place_and_overlaps_are_joined():
    assert secrets(f"API_KEY=sk-{RANDOM} ok") == [Secret("API key", 8, 51)]


def test_the_users_own_patterns():
    extra = [r"ACME-\d+", "red", "x*"]
    assert redact("ACME-12 is red", extra) == "[redacted] is [redacted]"
    assert redact("[redacted] is [redacted]", extra) == "[redacted] is [redacted]"


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*map(unmarked, SECRET), *PLAIN, *" \n\"'=:", "token", "password is "]), max_size=5))
def test_redacting_twice_changes_nothing_more(parts):
    once = redact("".join(parts))
    assert redact(once) == once


@pytest.mark.parametrize("unit", ["password", "token='", "://a:", "eyJ-", "curl ", "--", "-----BEGIN PRIVATE KEY"])
def test_a_secret_is_found_after_a_long_run_of_near_misses(unit):
    assert redact(unit * 5_000 + "\nPGPASSWORD=hunter2").endswith("\nPGPASSWORD=[redacted]")
