import signal

# A shell starts background jobs with Ctrl-C ignored, which subprocesses would inherit.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)
