"""A dataset that saves to netCDF whatever the projects are called."""

import re
from typing import Any

import xarray as xr

# What every engine takes: none allows a slash, and scipy's allows only Latin letters.
_SAFE = re.compile(r"\w[ -.0-~]{0,254}(?<! )", re.ASCII)


class Dataset(xr.Dataset):  # type: ignore[no-untyped-call]
    """An ``xarray.Dataset`` whose names may be any text."""

    __slots__ = ()

    def to_netcdf(self, *args: Any, **options: Any) -> Any:
        """A name that netCDF cannot hold becomes such as ``dim_0``, and is its ``long_name``."""
        data = xr.Dataset(self.data_vars, self.coords, self.attrs)
        data.encoding = self.encoding
        for kind, names in (("dim", self.coords), ("variable", self.data_vars)):
            for number, name in enumerate(names):
                if not _SAFE.fullmatch(str(name)):
                    data = data.rename({name: (safe := f"{kind}_{number}")})
                    data[safe] = data[safe].assign_attrs(long_name=name)
        return data.to_netcdf(*args, **options)
