"""The table of what counts as a secret. A sample's `{}` stands for the secret, and is tested.

A rule is compiled and run only on text that holds one of its cues. Each repetition is bounded,
or is consumed once it has matched, so time stays linear.
"""

from __future__ import annotations

from claude_signals.base.redaction import names
from claude_signals.base.redaction.names import VALUE
from claude_signals.base.substrings import Substrings

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re
    from collections.abc import Callable, Sequence

_SHORTEST_SECRET = 6
_LONG_WORD = b"w" * 20
_LONGEST_PREFIX = 24
_WORD_BYTES = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+"
_WORDS_AS_RUNS = bytes([ord("w") if byte in _WORD_BYTES else ord(" ") for byte in range(256)])


def _secret_in(match: re.Match[str]) -> tuple[int, int] | None:
    if "secret" not in match.re.groupindex:
        return match.span()
    return None if names.is_placeholder(match["secret"]) else match.span("secret")


class Rule:
    """One form of secret. The expression's group `secret` is masked, or else the whole match."""

    def __init__(
        self,
        name: str,
        cues: str,
        expression: str,
        *samples: str,
        needs: str = "",
        secret_in: Callable[[re.Match[str]], tuple[int, int] | None] = _secret_in,
    ) -> None:
        """The text must hold one of `cues` and one of `needs`, each separated by commas.

        `secret_in` may judge a match, and give the span to mask.
        """
        self.name = name
        self.cues = cues.split(",")
        self.needs = needs.split(",")
        self.expression = expression
        self.samples = samples
        self.secret_in = secret_in


_SAME_COMMAND = r"(?:[^\n|;&]|(?<=\\)\n){0,200}?"
_AFTER_USER = r"""["']?[^\s:"'%]{0,200}[:%](?!//)(?P<secret>[^\s"'`]+)"""
_READS_A_SECRET = (
    r"(?:-(?:password|token|key|secret)-stdin|--with-(?:api-key|token)|--passphrase-fd"
    r"|(?<![\w-])(?<!grep )(?:login|chpasswd|passwd|kinit|cryptsetup)(?![\w./-])|sudo -k?S"
    r"|secrets? (?:set|put|create|versions add)|env add)"
)
_READERS = "-stdin,--with-,-fd,login,passwd,kinit,cryptsetup,sudo -,secret,env add"
_TELLING_WORDS = "passw,secret,token,key"
_TELLING_NAME = r"[\w.-]{0,60}?(?:password|passwd|secret|token|(?:api|access|private)[_-]?key)"

# fmt: off
# Cues are in lower case.
IN_ANY_TEXT = (
    Rule("private key", "private key",
         r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
         r"[\s\S]*?(?:-----END[A-Z ]{0,50}-----|\Z)",
         "-----BEGIN EC PRIVATE" + " KEY-----\n{}\n-----END EC PRIVATE KEY-----"),
    Rule("password in a URL", "://",
         r"://[^\s/:]{0,200}:(?!\d{1,5}(?:/|[?#]\w{1,40}=))"
         r"""(?P<secret>[^\s/"'`]{1,300}|[\w/+=#?!%*^~.-]{1,300})@""",
         "postgres://app:{}@db", "postgres://app:12#{}@db", "redis://:a/b!{}@cache",
         needs="@"),
    Rule("password that looks like a port and a path", "://",
         r"://(?<!http://)(?<!https://)[\w.-]{1,200}:(?P<secret>\d{1,5}/[\w/+=-]{1,300})@",
         "postgres://app:12/{}@db", needs="@"),
    Rule("token as a URL's user", "://", r"://(?P<secret>[\w-]{20,300})(?::[\w\[\]-]{0,20})?@",
         "https://{}@git.example/a.git", "https://{}:x-oauth-basic@git.example", needs="@"),
    Rule("password in a database address", "@tcp(,:thin:,sqlplus ",
         r"(?:(?<=\w):(?=[^\s:]{1,200}@tcp\()|(?::thin:|sqlplus (?:-\w )?)\w{1,60}/)"
         r"(?P<secret>[^\s@]{1,200})@",
         "app:{}@tcp(db:3306)/shop", "sqlplus app/{}@db", "jdbc:oracle:thin:app/{}@db"),
    Rule("webhook", "hooks.,/api/webhooks,webhook.office",
         r"(?:hooks\.(?:slack|zapier)\.com/\w{1,20}|/api/webhooks|webhook\.office\.com/\w{1,20})"
         r"/(?P<secret>[\w/@-]+)",
         "https://hooks.slack.com/services/T1/B2/{}", "https://discord.com/api/webhooks/12/{}"),
    Rule("signed URL", "sig=,signature=,code=",
         r"""(?i)(?:[?&-]sig(?:nature)?=|[?&]code=(?=[\w%-]{20}))(?P<secret>[^\s&"'`]+)""",
         "https://files.example/a?X-Amz-Signature={}", "https://app.example/back?code={}"),
    Rule("header", "authorization,cookie",
         r"""(?i)(?:authorization\\?["']?\]?\s?[:=]|cookie\\?["']?:)[ \t]{0,4}\\?["']?"""
         r"""(?:(?:bearer|basic|token) +|(?!(?:bearer|basic|token)\b))"""
         r"""(?P<secret>[^\s"'`][^\n"'`]*)""",
         "Authorization: Basic {}", "Cookie: theme=dark; session={}"),
    Rule("bearer token", "bearer ",
         r"(?i)bearer (?=[a-z]{0,40}[^a-z\s])(?![a-z-]{1,40}[.\s])(?P<secret>[\w.~+/=-]{12,})",
         "sent Bearer {}"),
    Rule("session cookie", "sessionid=,sessid=,.sid=",
         r"(?i)(?:sessionid|sessid|\.sid)=(?![\da-f]{8}-)(?P<secret>[\w%.:-]{16,})",
         "JSESSIONID={}"),
    Rule("SQL", "identified ", r"(?i)identified (?:with \w{1,40} )?by (?=[\"'])" + VALUE,
         "CREATE USER app IDENTIFIED WITH caching_sha2_password BY '{}';"),
    Rule("netrc", "machine ", r"machine \S{1,200}\s{1,9}login \S{1,200}\s{1,9}password " + VALUE,
         "machine git.example login me password {}"),
    Rule("registry login", '"auth,_auth',
         r"""(?:"auth\\?" ?: ?|\b_auth ?= ?)(?=\\?"?[\w+/]{12})""" + VALUE,
         '{"auth": "{}"}', "_auth={}"),
    Rule("user and password as a pair", "auth=(,auth(",
         r"""(?i)auth=?\(["'][^"'\n]{0,100}["'], ?(?=["'])""" + VALUE,
         "requests.get(url, auth=('me', '{}'))"),
    Rule("piped to a login", "echo ,printf ,<<<",
         r"""(?:echo(?: -[ne]{1,2})?|cat <<<|printf(?: ["']?%s(?:\\n)?["']?)?) """
         r"""(?!["']?(?:y|yes)?["']? ?\|)"""
         r"""(?P<secret>"[^"\n]{1,2000}"|'[^'\n]{1,2000}'|[^\s|]{1,2000})"""
         rf"(?= ?\|(?!\|){_SAME_COMMAND}{_READS_A_SECRET})",
         "echo {} | docker login -u me --password-stdin", "echo '{}' | sudo -S make install",
         "printf '%s' {} | gh secret set DEPLOY", needs=_READERS),
    Rule("here-string to a login", "<<",
         rf"""{_READS_A_SECRET}{_SAME_COMMAND}<<(?:< ?|-? ?["']?\w{{1,30}}["']?\n\s{{0,20}})"""
         + VALUE,
         "gh auth login --with-token <<< {}", "docker login --password-stdin <<EOF\n{}\nEOF",
         needs=_READERS),
    Rule("password as a plain argument", "htpasswd ,add_user ,change_password ,add-authtoken ,"
         "vault login ,.login=,-bearer ",
         r"(?:(?:htpasswd -(?=\w{0,5}b)(?:(?=\w{0,5}n)\w{1,6}|\w{1,6} \S{1,200}) \S{1,100}"
         r"|rabbitmqctl (?:add_user|change_password) \S{1,100}|add-authtoken|-bearer) "
         r"|vault login (?![\w-]{1,20}=|-)|sonar\.login=)" + VALUE,
         "htpasswd -bc users me {}", "htpasswd -nb me {}", "rabbitmqctl add_user me {}",
         "vault login {}", "mvn -Dsonar.login={}", "curl --oauth2-bearer {}"),
    Rule("setting given to a command", "config ,configure ,setx ,set -",
         r"(?i)(?:config(?:ure)?(?: set| --\w{1,9})?|setx|set -\w{1,3}) [/:@\w.-]{0,80}?"
         r"(?:password|secret|token|(?:api|access)[_-]?key) (?!-|(?:is|for|in|to|and|or) )" + VALUE,
         "npm config set //registry.example/:_authToken {}", "set -gx DB_PASSWORD {}",
         needs=_TELLING_WORDS),
    Rule("name and value apart", 'value:,value=,value",value\\',
         rf"""(?i)(?:name|key)\\?["']?[:=] ?\\?["']?{_TELLING_NAME}\\?["']?,?\s{{0,40}}"""
         r"""\\?["']?(?:parameter)?value\\?["']?[:=] ?""" + VALUE,
         '{"name": "DB_PASSWORD", "value": "{}"}', "- name: API_TOKEN\n  value: {}",
         needs=_TELLING_WORDS),
    Rule("variable set by a call", "setenv(,putenv(,setdefault(,setproperty(,header(",
         rf"""(?i)(?:env|default|property|header)\(["']{_TELLING_NAME}["'], ?(?=["'])""" + VALUE,
         'os.Setenv("API_TOKEN", "{}")'),
    Rule("value with a telling name", names.CUES, names.NAME,
         "API_KEY2={}", '{"tokenValue":"{}"}', "api_key     = {}", "deploy --token {}",
         "password: {}", "<password>{}</password>", "my password is {}", "SSHPASS={}",
         'password: str = "{}"', "TOKEN ?= {}", "GH_PAT={}", "DB_PW={}", "stripeKey: '{}'",
         "https://api.example/v1?key={}", "BASIC_AUTH=me:{}", "openssl rsa -passin pass:{}",
         "password: `{}`", "**Password:** {}", "DB_PASSWORD=a&{}", '{"passwords": ["{}"]}',
         "deploy --password \\\n  {}", "deploy --pat {}",
         secret_in=names.secret_after),
)


def _option(name: str, programs: str, flag: str, *samples: str, value: str = VALUE) -> Rule:
    """A rule for a short option, which means a password only to these programs."""
    expression = rf"(?:{programs.replace(',', '|')}){_SAME_COMMAND}(?<=\s){flag}(?!-){value}"
    return Rule(name, programs.lower(), expression, *samples)


# Tried only on text with an option in it.
IN_OPTIONS = (
    Rule("user and password", "curl,--user,--proxy-user,--auth,--basic-auth,--creds,-creds",
         r"\s(?:-[a-zA-Z]{0,6}[uU] ?|--(?:(?:proxy-)?user|(?:basic-)?auth|(?:\w{3,4}-)?creds)[ =])"
         r"""(?!["']?(?:\+|\d{1,6}:\d{1,6}\b|\$\(id|root:root\b))""" + _AFTER_USER,
         "curl -su me:{} https://api.example", "curl -ume:{}", "skopeo copy --src-creds me:{}"),
    _option("key as the user", "curl ", """(?:-[a-zA-Z]{0,6}u|--user) ["']?""", "curl -u {}: a",
            value=r"""(?P<secret>[\w-]{16,300}):(?![^\s"'])"""),
    _option("HTTPie", "http ,https ,xh ", "-a ", "http -a me:{} api.example", value=_AFTER_USER),
    _option("Samba and lftp", "smbclient,rpcclient,lftp", "-[uU] ?", "smbclient //h/s -U me%{}",
            "lftp -u me,{} host", value=r"""["']?[^\s,%]{1,100}[,%](?P<secret>[^\s"'`]+)"""),
    _option("cookie", "curl ", r"""(?:-b|--cookie) (?=["']?[\w.-]{1,60}=)""", "curl -b 'id={}' a"),
    _option("MySQL", "mysql,mariadb", r"-p(?!\d+:|rint|ath|rune)", "mysql -u root -p{} shop"),
    _option("-p", "sshpass, login ,mongosh,mongo ,mongodump,mongorestore,mongoexport,mongoimport,"
            "cqlsh,twine ,cypher-shell,rabbitmqadmin,unlock-keychain,create-keychain",
            r"-p ?(?!\d+:\d)", "docker login -u me -p {} registry.example", "mongosh -p {}"),
    _option("-P", "sqlcmd,bcp ,mosquitto_,ipmitool,zip ,security import", "-P ?",
            "sqlcmd -S db -U sa -P {}", "zip -P {} a.zip a"),
    _option("-w", "ldap,-generic-password,-internet-password", "-w ",
            "ldapsearch -D cn=me -w {}", "security add-generic-password -a me -w {}"),
    _option("Redis", "redis-cli,valkey-cli", "-a ?", "redis-cli -h cache -a {} ping"),
    _option("archives", "7z ,7za ,rar ", "-p", "7z x -p{} a.7z"),
    _option("OpenSSL", "openssl ", "-[kK] ", "openssl enc -aes256 -k {}"),
    _option("SSH key", "ssh-keygen ", "-[NP] (?!''|\"\")", "ssh-keygen -t ed25519 -N '{}'"),
    _option("NuGet", "nuget ", "-k ", "dotnet nuget push a.nupkg -k {}"),
    _option("secret stores", "secret set,secrets create,put-parameter,-secret ,-secret-value",
            "(?:-b|--body|--value|--secret-string)[ =]", "gh secret set DEPLOY --body {}",
            "aws ssm put-parameter --name a --value {}"),
    Rule("Kubernetes secret", "--from-literal",
         r"""--from-literal[ =]["']?[\w.-]{1,60}=""" + VALUE,
         "kubectl create secret generic db --from-literal=a=b --from-literal=url={}",
         needs="create secret"),
    Rule("PowerShell", "convertto-securestring",
         r"(?i)ConvertTo-SecureString (?:-String )?(?!-)" + VALUE,
         "ConvertTo-SecureString '{}' -AsPlainText"),
)

# A key has a capital or a long unbroken run. `npm_config_user_agent_2` has neither.
_KEY = (r"(?=[\w-]{0,200}(?:[A-Z]|[a-z]{16}|(?=[a-z]{0,11}\d)[a-z\d]{12}))"
        r"[\w-]{16,}(?:\.[\w-]{9,})*={0,2}")
_UNBROKEN = r"(?=[A-Za-z]{0,60}\d)[A-Za-z\d]{20,}[\w-]*"
_BASE64 = r"[\w+/-]{30,}={0,2}[\w=-]*"
# Not inside a word, unless that word's letter is that of an escape such as `\n` or `%3D`.
_APART = r"(?:(?<![A-Za-z\d])|(?<=\\[nrt])|(?<=%[\dA-F]{2}))"


def _keys(name: str, prefixes: str, body: str = _KEY, before: str = "") -> Rule:
    """A rule for the keys that begin with one of these prefixes."""
    either = prefixes.replace(".", r"\.").replace(",", "|")
    samples = [prefix + "{}" for prefix in prefixes.split(",")]
    return Rule(name, prefixes, f"{before}(?:{either}){body}", *samples)


# Tried only on text with a long word. Cues are as they are spelled, in or just before that word.
IN_LONG_WORDS = (
    _keys("Anthropic, OpenAI and others", "sk-", before="(?<![aeiou])"),  # Not "task-" or "disk-".
    _keys("other model hosts", "hf_,api_org_,gsk_,xai-,pplx-,nvapi-,lsv2_,pcsk_,tvly-"),
    _keys("short prefixes", "r8_,re_,sk_,rk_,key-,secret_,ntn_,rnd_,pul-,dapi,sl.,fw_", _UNBROKEN,
          _APART),
    _keys("GitHub", "ghp_,gho_,ghs_,ghu_,ghr_,github_pat_"),
    _keys("GitLab", "glpat-,glrt-,glrtr-,gldt-,glptt-,glcbt-,glft-,gloas-,glimt-,glagent-,"
          "glsoat-,glffct-,GR1348941"),
    _keys("Atlassian", "ATATT,ATCTT,ATBB", _BASE64),
    _keys("Slack", "xoxa-,xoxb-,xoxc-,xoxd-,xoxe-,xoxo-,xoxp-,xoxr-,xoxs-,xapp-"),
    _keys("payments and shops", "sk_live_,sk_test_,rk_live_,rk_test_,whsec_,sq0atp-,sq0csp-,"
          "shpat_,shpca_,shppa_,shpss_"),
    _keys("package registries", "npm_,pypi-,rubygems_,dckr_pat_,dckr_oat_,CLOJARS_"),
    _keys("Artifactory", "AKCp,cmVmdGtu", _UNBROKEN),
    _keys("Google", "AIza,GOCSPX-,ya29.,1//0"),
    _keys("hosting", "dop_v1_,doo_v1_,dor_v1_,nfp_,fo1_,HRKU-,vcp_,tskey-,cfut_,LTAI"),
    _keys("Fly.io and Bedrock", "fm1r_,fm2_,ABSK,bedrock-api-key-", _BASE64),
    _keys("databases", "sbp_,sb_secret_,pscale_tkn_,pscale_pw_,pscale_oauth_,AVNS_,napi_"),
    _keys("vaults", "hvs.,hvb.,hvr.,atlasv1.,dp.pt.,dp.st.,dp.sa.,dp.ct.,ops_eyJ,AGE-SECRET-KEY-"),
    _keys("monitoring", "sntrys_,sntryu_,glsa_,glc_,NRAK-,NRII-,dt0c01.,phx_"),
    _keys("developer tools", "lin_api_,PMAK-,figd_,sgp_,squ_,sqp_,sqa_,CCIPAT_,bkua_,pnu_,CFPAT-"),
    _keys("mail", "SG.,xkeysib-,xsmtpsib-"),
    Rule("AWS key id", "AKIA,ASIA,ABIA,ACCA", r"A(?:[KSB]I|CC)A[A-Z\d]{16}", "AKIA{upper:16}"),
    Rule("Azure client secret", "Q~", r"[\w~.-]{3}\dQ~[\w~.-]{30,}", "abc8Q~{}"),
    Rule("Twilio", "SK", r"\bSK[\da-f]{32}\b", "SK{hex:32}"),
    Rule("Mailchimp", "-us", r"\b[\da-f]{32}-us\d{1,2}\b", "{hex:32}-us12"),
    Rule("Airtable", "pat", r"\bpat[A-Za-z\d]{14}\.[\da-f]{64}", "patAbcdefghij1234.{hex:64}"),
    Rule("Telegram", ":AA", r":AA(?<=\d{6}:AA)" + _KEY, "123456789:AA{}"),
    Rule("Discord", "MT,Mj,Mz,ND,NT,Nj,Nz,OD,OT",
         r"\b[MNO][DTjz][A-Za-z\d]{22,26}\.[\w-]{6}\.[\w-]{27,}", "MT" + "Ab" * 12 + ".Gabcde.{}"),
    Rule("JSON web token", "eyJ",
         r"eyJ(?:(?<![\w-]eyJ)|(?<=\\neyJ))[\w-]{8,}(?:\.[\w-]{8,}\.[\w-]*|\.eyJ[\w-]*)",
         "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{}"),
    Rule("private key in Base64", "LS0tLS1CRUdJTi", r"LS0tLS1CRUdJTi(?!BDRVJU)" + _BASE64,
         "LS0tLS1CRUdJTi{}"),
    Rule("private key without its first line", "\n",
         r"(?m)^(?=.{0,75}[a-z])(?=.{0,75}[A-Z])(?=.{0,75}\d)[A-Za-z0-9+/]{64,76}$"
         r"(?:\n[A-Za-z0-9+/=]{4,76}$){0,200}",
         "\n{mixed:64}\nAb12Cd==\n"),
)
# fmt: on

RULES = (*IN_LONG_WORDS, *IN_OPTIONS, *IN_ANY_TEXT)


class _Group:
    """Rules whose cues are looked for together."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = rules
        self._places: dict[str, list[int]] = {}
        for at, rule in enumerate(rules):
            for cue in rule.cues:
                self._places.setdefault(cue, []).append(at)
        self._cues = Substrings(self._places)

    def cued_by(self, text: str) -> list[Rule]:
        if not (cues := self._cues.found_in(text)):
            return []
        return [self._rules[at] for at in sorted({at for cue in cues for at in self._places[cue]})]


_IN_LONG_WORDS, _IN_OPTIONS, _IN_ANY_TEXT = map(_Group, (IN_LONG_WORDS, IN_OPTIONS, IN_ANY_TEXT))


def cued_by(text: str) -> list[Rule]:
    """The rules that may find something in the text, in the order in which they are tried."""
    if len(text) < _SHORTEST_SECRET:
        return []
    rules = []
    if long_words := _long_words(text):
        rules += _IN_LONG_WORDS.cued_by(long_words)
    lowered = text.lower()
    if " -" in text or "\t-" in text:
        rules += _IN_OPTIONS.cued_by(lowered)
    if " " in text or ":" in text or "=" in text or ">" in text or "hook" in lowered:
        rules += _IN_ANY_TEXT.cued_by(lowered)
    return rules and [rule for rule in rules if _is_worth_trying(rule, text, lowered)]


def _is_worth_trying(rule: Rule, text: str, lowered: str) -> bool:
    if rule.expression is names.NAME:
        return names.may_hold_name(text)
    return any(map(lowered.__contains__, rule.needs))


def _long_words(text: str) -> str:
    """The long words, each with what stands just before and after it."""
    runs = text.encode("ascii", "replace").translate(_WORDS_AS_RUNS) + b" "
    words, end = "", 0
    while (start := runs.find(_LONG_WORD, end)) >= 0:
        end = runs.find(b" ", start)
        words += text[max(0, start - _LONGEST_PREFIX) : end + 2]
    return words
