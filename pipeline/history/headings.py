"""The heading under which a profile shows each of the site model's subjects, if it shows it."""

from sitecensus.pipeline.features.subjects import Subject

# Harmless as the topic of a site, but not as something said of a person.
PERSONAL = frozenset({
    "Dieting", "Nutrition and vitamins", "Retirement living", "Marriage and family advice",
    "Special education teaching", "Genetics and DNA tests", "Psychology and personality",
    "Medical and anatomy study", "Nursing and health professions", "Health-care administration",
    "Pharma and biotech industry", "Veterans' services", "Adaptive sports", "Astrology and tarot",
    "Lingerie and swimwear", "Men's underwear and basics", "Plus-size fashion", "Funeral planning",
    "Obituaries", "Wills and estates", "Law and lawyers", "Credit scores", "Personal and car loans",
    "Baby names and showers", "Slang and swearing", "AI character chat",
})  # fmt: skip
# These count under their heading, but their names hint at health, a birth, origin, debt or the law.
UNNAMED = frozenset({
    "Low-carb cooking", "Senior fitness", "Glasses and contact lenses", "Oral care products",
    "Wigs and braids", "English as a second language", "Student loans and scholarships",
    "Social work and community services", "Baby gear", "New baby keepsakes", "Babies and toddlers",
    "Sports nutrition", "People and business directories", "Driving licenses and registration",
})  # fmt: skip
# What a page is, and not what its reader cares about.
NO_INTEREST = frozenset({
    "Error and verification pages", "Privacy notices and terms", "Customer support pages",
    "Link shorteners and web utilities", "Web portals", "Web search", "Web analytics and tags",
    "Advertising technology", "Clickbait and prize scams", "Questionnaires and market research",
    "Video sharing", "Social networks", "Forums and question sites", "Encyclopedias and reference",
})  # fmt: skip
# IAB categories and subjects, where the top category would misname them.
_HEADINGS = {
    "News": (
        "Politics", "Crime", "Disasters", "War and Conflicts", "Genres > Factual", "Local TV news",
        "Public radio and television", "Weather", "Storm tracking", "Magazines and long reads",
    ),
    "Films & TV": ("Entertainment", "Genres"),
    "Music & Audio": ("Entertainment > Music", "Music videos", "Podcasts", "Talk and sports radio"),
    "Books and Literature": (
        "Biographies", "Mystery and thriller novels", "Romance novels", "Young adult books",
    ),
    "History & Ideas": ("Genres > History", "Philosophy and ideas"),
    "Lifestyle": ("Genres > Lifestyle", "Mindfulness and self-improvement"),
    "Science": ("Genres > Nature",),
    "Fitness": ("Healthy Living",),
    "Outdoors": ("Hiking", "Camping", "National and state parks", "Preparedness and survival"),
    "Programming": (
        "Programming", "Web development", "Mobile app development", "Cloud and DevOps", "Linux",
        "Developer tools and open source", "Databases and analytics",
        "Machine learning and data science",
    ),
    "Celebrations": ("Holidays", "Personal Celebrations & Life Events"),
    "Going Out": ("Attractions", "Events"),
}  # fmt: skip
# A newspaper, a magazine or a department store has pages on anything.
BROAD_HEADINGS = ("News", "Lifestyle", "Shopping")
HEADING_OF = {name: heading for heading, names in _HEADINGS.items() for name in names}


def is_private(subject: Subject) -> bool:
    return bool(subject.sensitive) or subject.name in PERSONAL


def heading_of(subject: Subject) -> str:
    path = subject.category.split(" > ")
    closest = (subject.name, " > ".join(path[:2]), path[0])
    return next((HEADING_OF[name] for name in closest if name in HEADING_OF), path[0])
