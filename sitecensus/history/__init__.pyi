from .files import donate as donate
from .files import export as export
from .ontologies import import_ontology as import_ontology
from .person_models import predict as predict
from .person_models import train as train
from .profiling import profile as profile
