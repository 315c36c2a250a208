from ninja import Router

router = Router(tags=["Knowledge gaps"])
