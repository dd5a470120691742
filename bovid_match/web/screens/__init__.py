"""The pages. Each has an address, and is drawn from what is on disk."""

from fastapi import APIRouter

from bovid_match.web.screens import cases, drafts, duplicates, herd
from bovid_match.web.screens.site import Site
from bovid_match.web.service import Service


def router(service: Service) -> APIRouter:
    site = Site(service)
    for screens in (drafts.Drafts, cases.Cases, herd.Herd, duplicates.Duplicates):
        screens(site)
    return site.routes
