from .agent.protocols import Answer as Answer
from .agent.protocols import Evidence as Evidence
from .agent.protocols import Hit as Hit
from .agent.protocols import Model as Model
from .bundle import bundle_source as bundle_source
from .library import Library as Library
from .readers.document import Document as Document
