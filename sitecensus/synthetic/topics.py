"""Invented topics and audiences. The word lists are model-written, and the shares made up."""

from typing import NamedTuple

GROUPS = ("gender:female", "gender:male", "age:18-29", "age:30-49", "age:50+")


class Topic(NamedTuple):
    name: str
    shares: tuple[float, ...]
    words: list[str]


def _topic(name: str, female: float, young: float, old: float, words: str) -> Topic:
    return Topic(name, (female, 1 - female, young, 1 - young - old, old), words.split())


TOPICS = [
    _topic("garden", 0.68, 0.08, 0.66, """
        roses compost seedlings pruning perennial mulch greenhouse tulips hedge orchard soil
        lavender trellis bulbs watering shrubs lawn harvest blossom fern"""),
    _topic("games", 0.22, 0.68, 0.05, """
        console multiplayer controller quest arcade esports level shooter streamer avatar loot
        dungeon joystick pixel speedrun respawn boss arena patch mods"""),
    _topic("style", 0.86, 0.52, 0.12, """
        lipstick dress handbag runway mascara skincare boutique denim earrings wardrobe silk
        perfume sandals outfit manicure blouse couture scarf serum heels"""),
    _topic("motors", 0.14, 0.22, 0.36, """
        engine torque gearbox chassis turbo brakes exhaust pickup horsepower clutch tyres
        garage diesel coupe suspension piston mileage radiator axle rally"""),
    _topic("family", 0.80, 0.18, 0.10, """
        toddler nursery stroller bedtime homework playground crib lullaby daycare siblings
        teething picnic crayons lunchbox newborn rattle nap bottle bib"""),
    _topic("money", 0.34, 0.08, 0.62, """
        pension dividend annuity portfolio bonds mortgage savings inflation broker estate
        equity retirement taxes yield shares insurance fund audit lender"""),
    _topic("kitchen", 0.66, 0.20, 0.38, """
        recipe oven butter simmer garlic dough pastry skillet roast vanilla basil noodles
        marinade whisk flour casserole cinnamon broth salad dessert"""),
    _topic("campus", 0.52, 0.80, 0.04, """
        semester lecture dormitory exam scholarship tuition thesis internship freshman
        professor essay syllabus roommate seminar grades library diploma quiz"""),
]  # fmt: skip

EVERYDAY_WORDS = """
    the and of to in a for with that is on it this you we are from was our have people time year
    week today great good little world place story idea guide simple better question morning
    friend city change start look find try help make keep share local small large next favourite
    reason example way thing day home work life news part number best new
""".split()  # noqa: SIM905
