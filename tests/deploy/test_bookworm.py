"""Bookworm's Python is too old, so the installer only says how to move on."""

from kiosk_support.stand_in_pi import StandInPi


def test_the_installer_changes_nothing_and_gives_the_upgrade_step(tmp_path):
    pi = StandInPi(tmp_path / "root", "bookworm")
    pi.write("etc/lesionscope/options", b"--lan\n")  # as an earlier install left it
    for arguments in ("--lan", "upgrade"):
        said = pi.refusal(arguments)
        assert "Trixie" in said and "lesionscope backup" in said and "lesionscope restore" in said
    pi.delete()
