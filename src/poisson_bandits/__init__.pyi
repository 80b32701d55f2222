from .formulas.indices import cutoff as cutoff
from .formulas.indices import gittins_index as gittins_index
from .games.agency import solve_agency as solve_agency
from .games.team import solve_team as solve_team
from .model.checks import InputError as InputError
from .model.problem import Problem as Problem
from .model.project import Project as Project
from .readers.load import load as load
