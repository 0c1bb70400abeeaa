"""The `lesionscope` program."""

from lesionscope.commands.program import Program

main = Program(
    name="lesionscope",
    help="Screen photos of skin lesions and tongues. A research aid, not a certified medical device.",
    modules={
        "screen": "lesionscope.commands.screen",
        "serve": "lesionscope.commands.serve",
        "doctor": "lesionscope.commands.doctor",
        "models": "lesionscope.commands.models",
        "backup": "lesionscope.commands.backup",
        "restore": "lesionscope.commands.backup",
        "decrypt": "lesionscope.commands.encryption",
        "users": "lesionscope.commands.accounts",
        "tokens": "lesionscope.commands.accounts",
    },
)
