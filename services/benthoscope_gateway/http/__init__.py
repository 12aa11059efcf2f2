"""What every route needs: authentication, access, errors, paging and downloads."""
