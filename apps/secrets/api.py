from ninja import Router

router = Router(tags=["Secrets"])
platform_router = Router(tags=["Platform"])
