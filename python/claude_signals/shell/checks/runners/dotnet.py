"""Runners for .NET, which speaks the language of the machine."""

import re

from claude_signals.shell.checks.runners.row import BUILD, SOME, TEST, Runner

# fmt: off
# MSBuild's count of errors, and its word for a build that passed, in each of its languages.
_WORDINGS = (
    ("{} Error(s)", "Build succeeded"),
    ("Počet chyb: {}", "Vytváření sestavení bylo úspěšně"),
    ("{} Fehler", "Der Buildvorgang wurde erfolgreich"),
    ("{} Errores", "Compilación correcta."),
    ("{} Erreur(s)", "La génération a réussi."),
    ("Errori: {}", "Compilazione completata."),
    ("{} エラー", "ビルドに成功しました。"),
    ("오류 {}개", "빌드했습니다."),
    ("Liczba błędów: {}", "Kompilacja powiodła się."),
    ("{} Erro(s)", "Compilação com êxito."),
    ("Ошибок: {}", "Сборка успешно завершена."),
    ("{} Hata", "Oluşturma başarılı oldu."),
    ("{} 个错误", "已成功生成。"),
    ("{} 個錯誤", "建置成功。"),
)
# Every language gives the failed, passed, skipped and all tests in this order.
_TOTALS = r"[^\d!！]+[!！] *[-–—:]\D+{}(?:\D+\d+){{3}}\D"


def _counting(errors: str) -> dict[str, str]:
    return {
        max(wording.split("{}"), key=len): f" *{errors.join(map(re.escape, wording.split('{}')))}$"
        for wording, _ in _WORDINGS
    }


RUNNERS = (
    Runner(
        "dotnet test", TEST, "dotnet test", also="dotnet build",
        failed={
            "Failed!": r"Failed! +- Failed: +\d",
            ".dll (": _TOTALS.format(SOME),
            "Test Run Failed": r"Test Run Failed\.",
            "Test summary: ": rf"Test summary: total: \d+, failed: {SOME}",
        },
        passed={
            "Passed!": r"Passed! +- Failed: +0",
            ".dll (": _TOTALS.format("0"),
            "Test Run Successful": r"Test Run Successful\.",
            "Test summary: ": r"Test summary: total: \d+, failed: 0",
        },
        problem={
            "Failed ": r" *Failed (?P<name>\S.*) \[[<\d][\d ms]*\]$",
            " [FAIL]": r"\[xUnit\.net [\d:.]+\] +(?P<name>\S.*) \[FAIL\]$",
        },
    ),
    Runner(
        "dotnet build", BUILD, "dotnet build, dotnet publish, msbuild",
        failed={"Build FAILED": r"Build FAILED\.", **_counting(SOME)},
        passed={**{words: re.escape(words) for _, words in _WORDINGS}, **_counting("0")},
        problem={
            ": error ": r"(?P<file>\S.*?)(?:\([\d,]+\)| ): error "
                        r"(?P<name>(?!TS)[A-Z]+\d*: .+?)(?: \[.*\])?$",
        },
    ),
)
