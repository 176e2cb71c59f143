"""What the contradiction rules know of the world: words that deny, and things of which one has only one."""

from inspector.service.detect.english import stem, stems, table, words

NEGATIONS = words("not no never cannot unable neither nor")
ENDINGS = words("""
    stopped quit cancelled canceled sold ceased abandoned left dropped deleted resigned unsubscribed uninstalled
    discontinued former formerly ditched
""")
ENDING_PHRASES = {"gave up", "given up", "got rid", "gave away", "moved out", "moved away", "dropped out"}
DISLIKES = stems("hate dislike detest loathe despise")
AVOIDS = stems("avoid refuse lack")
# "Has a car", "owns a car" and "uses a car" are all denied by "sold her car".
LIGHT = stems(
    "own use work subscription subscribe account membership member job any yet ever can able how get need all"
)
KEEPING = stems("play sing ride drive attend take rent keep wear run belong teach study serve pay live go lead")
SYNONYMS = {
    stem(word): stem(head)
    for word, head in table("""
        like love enjoy adore fond fan hate dislike detest loathe despise, child kid, mom mother, dad father,
        want wish, earn salary income, live reside, movie film,
        answer response reply, afraid scared fear, allergy allergic
    """).items()
}
# Words that place an event or an amount, and so come and go between two tellings of it.
PLACING = stems("""
    reschedule schedule move postpone push set due plan depart leave take dose dosage place happen hold change update
    raise get will old age about around approximately exactly total cost pay am pm year time valid deadline
    extend end expire until
""")
ONCE = stems("born graduate marry die found retire start join move emigrate")
MANY = stems("friend colleague coworker neighbor cousin classmate teammate client hobby goal interest project skill")

# Each line is a choice between its groups. Words of one group agree.
_CHOICES = {
    "relationship status": "single unmarried, married, divorced, widowed, engaged",
    "diet": "vegan vegetarian, pescatarian, omnivore carnivore",
    "religion": "atheist, christian catholic protestant, muslim, hindu, buddhist",
    "employment": "employed, unemployed jobless, retired",
    "temperament": "introvert introverted, extrovert extroverted",
    "time of day": "morning early, night evening late",
    "side": "left, right",
    "level": "beginner novice, intermediate, expert advanced fluent",
    "seniority": "junior, senior",
    "colour": "red, blue, green, yellow, black, white, gray, brown, blonde blond, purple, orange, pink, silver",
    "theme": "dark, light",
    "length": "short brief concise terse, long detailed verbose lengthy",
    "tone": "formal, informal casual",
    "size": "small tiny, medium, large big",
    "height": "tall, short",
    "hair": "curly, straight",
    "seat": "window, aisle",
    "units": "metric celsius, imperial fahrenheit",
    "indentation": "tabs, spaces",
    "editor": "vim neovim, emacs, vscode, sublime, helix, zed",
    "operating system": "linux ubuntu debian fedora arch, macos mac, windows",
    "phone": "iphone ios, android pixel",
    "browser": "firefox, chrome, safari",
    "shell": "bash, zsh, fish",
    "place of work": "remote remotely, onsite office",
    "hours": "full, part",
    "state": "enabled, disabled",
    "visibility": "public, private",
    "sex": "male, female",
    "life": "alive, dead deceased",
    "home": "apartment flat, house",
    "tenure": "rents renting, owns",
    "skill": "good great, bad terrible poor",
    "difficulty": "easy, difficult hard",
    "order of birth": "older elder oldest eldest, younger youngest",
}
CHOICES: dict[str, list[tuple[str, str]]] = {}
for _what, _groups in _CHOICES.items():
    for _word, _head in table(_groups).items():
        CHOICES.setdefault(_word, []).append((_what, _head))

STATES = words(
    "vegan vegetarian pescatarian unemployed retired single sober teetotal teetotaler only childless atheist"
)
STYLES = {"length", "tone", "theme", "indentation"}

# A verb and the link after it, and what the name that follows tells.
_RELATIONS = {
    "home": "live in, reside in, based in, move to, relocate to, settle in",
    "employer": "work at, work for, employed at, employed by",
    "job": "work as",
    "birthplace": "born in",
    "place of origin": "originally from, come from, grow in",
    "partner": "married to, engaged to, date",
    "manager": "report to",
    "school": "degree from, degree at, phd from, mba from, graduate from, study at",
    "subject": "major in",
    "car": "drive",
    "name": "named, go by",
}
RELATIONS: dict[str, dict[str, str]] = {}
for _what, _phrases in _RELATIONS.items():
    for _verb, _, _link in (phrase.partition(" ") for phrase in _phrases.split(", ")):
        RELATIONS.setdefault(stem(_verb), {})[_link] = _what
DEGREES = stems("degree phd mba")
ROLES = {
    stem(role): what
    for role, what in table("manager boss, employer, partner wife husband spouse, name, car, birthplace").items()
}

OPPOSITES = {
    stem(word): stem(head)
    for word, head in table(
        "pass fail, win lose, accept reject decline, support oppose, enable disable, trust distrust"
    ).items()
}
OCCUPATIONS = words("""
    nurse doctor teacher lawyer engineer developer programmer designer accountant architect dentist pharmacist chef
    pilot journalist scientist analyst manager professor electrician plumber mechanic firefighter librarian surgeon
    veterinarian therapist paramedic barista carpenter
""")
# A city lies in one of these, so the two are no contradiction.
REGIONS = words("""
    europe asia africa america us usa uk united england scotland wales ireland france germany spain portugal italy
    netherlands belgium switzerland austria poland czechia sweden norway denmark finland greece turkey ukraine russia
    romania hungary canada mexico brazil argentina chile colombia peru india china japan korea vietnam thailand
    indonesia philippines pakistan australia zealand nigeria kenya ghana egypt morocco israel iran california texas
    florida oregon colorado ohio illinois massachusetts ontario bavaria
""")
