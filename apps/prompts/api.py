from ninja import Router

router = Router(tags=["Prompts"])
platform_router = Router(tags=["Platform"])
