"""Made-up secrets in real shapes, put together here so that no scanner takes them for leaks."""

import base64
import hashlib
import re

from claude_signals.base.redaction.rules import RULES


def random_text(name, length):
    noise = base64.b64encode(hashlib.sha512(name.encode()).digest()).decode()
    return ("Z9" + re.sub(r"\W", "", noise))[:length]


KEY_LINE = random_text("pem", 64)
PEM = "\n".join(
    ["-----BEGIN RSA " + "PRIVATE KEY-----", *[KEY_LINE] * 6, "-----END RSA PRIVATE KEY-----"]
)

# Each `{}` is the secret, and has this many characters.
_SHAPES = {
    "anthropic": ("sk-ant-api03-{}", 60),
    "openai": ("sk-proj-{}", 48),
    "stripe": ("sk_live_{}", 24),
    "github": ("ghp_{}", 36),
    "github, fine-grained": ("github_pat_{}", 60),
    "gitlab": ("glpat-{}", 20),
    "slack": ("xoxb-1234-5678-{}", 24),
    "slack webhook": ("https://hooks.slack.com/services/T01/B02/{}", 24),
    "npm": ("npm_{}", 36),
    "pypi": ("pypi-{}", 60),
    "hugging face": ("hf_{}", 34),
    "google": ("AIza{}", 35),
    "sendgrid": ("SG.abcdefghij0123456789AB.{}", 43),
    "telegram": ("123456789:AA{}", 33),
    "vault": ("hvs.{}", 24),
    "jwt": ("eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{}", 43),
    "after an escaped line break": (r"one\nghp_{}", 36),
    "aws secret": ("aws configure set aws_secret_access_key {}", 40),
    "url password": ("postgres://app:{}@db.example:5432/main", 12),
    "url password with @": ("amqp://me@example.com:a@{}@queue.example", 12),
    "url password with /": ("s3://user:ab/{}@bucket.example", 20),
    "url without user": ("redis://:{}@cache.example", 12),
    "url token": ("https://{}@git.example/repo.git", 40),
    "query": ("https://api.example/v1?key={}&page=2", 16),
    "signed url": ("https://files.example/a?X-Amz-Signature={}", 40),
    "bearer header": ('curl -H "Authorization: Bearer {}" https://api.example', 24),
    "basic header": ("authorization: Basic {}==", 22),
    "key header": ("curl -H 'X-Api-Key: {}' https://api.example", 24),
    "cookie": ("Cookie: theme=dark; session={}", 24),
    "curl user": ("curl -u admin:{} https://api.example", 12),
    "flag": ("deploy --token {} --force", 12),
    "flag with =": ("deploy --api-key={}", 12),
    "short flag": ("mysql -u root -p{} shop", 12),
    "docker login": ("docker login -u me -p {} registry.example", 12),
    "sshpass": ("sshpass -p '{}' ssh host", 12),
    "variable": ("export DB_PASSWORD={}", 12),
    "short variable": ("PASS={} ./run", 12),
    "quoted words": ("SECRET_KEY='two words {}'", 12),
    "subscript": ('os.environ["API_TOKEN"] = "{}"', 12),
    "connection string": ("Server=db;Uid=app;Pwd={};", 12),
    "azure": ("AccountName=shop;AccountKey={}==;", 60),
    "json": ('{{"client_secret": "{}", "id": 4}}', 12),
    "json in a string": (r'-d "{{\"password\":\"{}\"}}"', 12),
    "docker config": ('{{"auth": "{}"}}', 24),
    "npmrc": ("//registry.example/:_authToken={}", 24),
    "yaml": ("password: {}", 12),
    "xml": ("<password>{}</password>", 12),
    "sql": ("CREATE USER app IDENTIFIED BY '{}';", 12),
    "prose": ("my password is {}", 12),
    "behind a harmless name": ("secret token={}", 12),
}

# By name: the text, and the part of it that must never be seen again.
SECRETS = {
    name: (shape.format(random_text(name, length)), random_text(name, length))
    for name, (shape, length) in _SHAPES.items()
}
SECRETS["aws id"] = ("AKIA" + "Z9QXW7TESTKEY123", "Z9QXW7TESTKEY123")
SECRETS["pem"] = (PEM, KEY_LINE)
SECRETS["pem in json"] = ('{"private_key": "' + PEM.replace("\n", r"\n") + '"}', KEY_LINE)


def filled(sample):
    """A rule's sample with a made-up secret in it, and that secret."""
    slot = re.search(r"\{(?:(\w+):(\d+))?\}", sample)
    secret = random_text(sample, int(slot[2] or 40))
    if slot[1] == "hex":
        secret = hashlib.sha256(sample.encode()).hexdigest()[: len(secret)]
    elif slot[1] == "upper":
        secret = secret.upper()
    return sample.replace(slot[0], secret), secret


SAMPLES = {
    f"{rule.name} {number}": filled(sample)
    for rule in RULES
    for number, sample in enumerate(rule.samples, 1)
}
EVERY_SHAPE = {**SECRETS, **SAMPLES}
