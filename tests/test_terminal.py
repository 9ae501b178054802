from slf_app import progress, terminal


def test_a_log_gets_whole_lines_of_progress_now_and_then(capsys, monkeypatch):
    now = [0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    with terminal.progress_bars():
        for now[0] in progress.track([1, 11, 12, 13], "Fitting", 4):
            pass
        terminal.say("Done.")
    assert capsys.readouterr().err == "Fitting: 50%\nDone.\n"
