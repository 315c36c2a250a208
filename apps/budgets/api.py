from ninja import Router

router = Router(tags=["Budgets"])
platform_router = Router(tags=["Platform"])
