"""Made-up EyeLink ASC files."""

from helpers import write

HEAD = "** CONVERTED FROM a.edf\n** DATE: today\n\nMSG\t10 DISPLAY_COORDS 0 0 1023 767\n"
WORDS = ["Owls", "hunt", "by", "night."]


def areas(words=WORDS, time=0):
    return [f"MSG\t{time} !V IAREA {line}" for line in ias(words).splitlines()]


def ias(words=WORDS):
    return "".join(
        f"RECTANGLE\t{at + 1}\t{100 * at}\t0\t{100 * at + 100}\t50\t{word}\n" for at, word in enumerate(words)
    )


def fixations(start, *words, eye="R", length=200):
    """One fixation on each of these words, 30 ms apart, with samples and saccades."""
    lines = []
    for at, word in enumerate(words):
        onset, x = start + at * (length + 30), 100 * word - 50
        if at:
            before = 100 * words[at - 1] - 50
            lines.append(
                f"ESACC {eye}  {onset - 30}\t{onset - 1}\t30\t{before}\t25\t{x}\t25\t{abs(x - before) / 40}\t99"
            )
        lines += [f"SFIX {eye}   {onset}", f"{onset}\t  {x}.0\t  25.0\t 900.0\t..."]
        lines.append(f"EFIX {eye}   {onset}\t{onset + length - 1}\t{length}\t  {x}.0\t  25.0\t   900")
    return lines


def trial(start, *lines, name="1", **variables):
    return [
        f"MSG\t{start} TRIALID {name}",
        f"START\t{start} \tRIGHT\tSAMPLES\tEVENTS",
        *lines,
        f"END\t{start + 9_000} \tSAMPLES\tEVENTS\tRES\t  40.00\t  40.00",
        *(f"MSG\t{start + 9_001} !V TRIAL_VAR {name} {value}" for name, value in variables.items()),
    ]


def asc(folder, *trials, name="s1.asc"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    return write(folder, name, HEAD + "".join(f"{line}\n" for lines in trials for line in lines))


def eyetrack(text):
    return [f"MSG\t0 REGION CHAR {at} 1 {one} {at * 50} 0 {at * 50 + 50} 50" for at, one in enumerate(text)]
