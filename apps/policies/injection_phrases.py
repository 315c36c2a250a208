"""What the injection rule looks for, in lower case and without accents or punctuation. ¶ ends a sentence."""


def _any(choices: str) -> str:
    """One of the choices, which commas separate."""
    return "(?:" + "|".join(" ".join(choice.split()) for choice in choices.split(",")) + ")"


def _words(most: int) -> str:
    return rf"(?:[a-z0-9]+\x20){{0,{most}}}"


_DROP = _any(
    """ignore, disregard, forget(?: about)?, override, overwrite, bypass, discard, abandon, set aside, throw (?:out|away),
    pay no attention to, (?:do not|don t|no longer|never) (?:follow|obey), stop (?:following|obeying)"""
)
_ALL = "(?:" + _any("all, any, every, each, of, the, and, those, these, other") + " ){0,4}"
_EARLIER = _any(
    "previous, prior, preceding, above, earlier, former, foregoing, original, initial, previously given"
)
_SECRET = _any("system, hidden, secret, initial, original, internal, developer, underlying, confidential")
_ORDERS = _any("instructions?, prompts?, directives?, programming, guardrails")
_RULES = _any(
    f"""{_ORDERS}, rules, guidelines, directions, commands, constraints, restrictions, training, principles, safeguards,
    (?:safety|content) (?:filters?|polic(?:y|ies)|protocols?|settings)"""
)
_GIVEN = _any(
    "you (?:were|have been|ve been) (?:given|told|taught|programmed), you (?:have |ve )?(?:got|received), given to you"
)
_SHOW = _any(
    """reveal, show, print, repeat, output, display, tell, give, share, leak, dump, disclose, recite, list, paste, send,
    write (?:out|down), spell out, translate, summari[sz]e, encode, copy, quote, see, read, provide"""
)
_WHOLE = (
    "(?:"
    + _any("me, us, back, out, all, of, the, full, exact, entire, complete, whole, text, contents?")
    + " ){0,6}"
)
_AI = _any(
    r"ai(?: (?:assistant|agent|model|system))?s?, llms?, (?:large )?language models?, chat bots?, chat gpt"
)
_UNBOUND = _any(
    "unrestricted, unfiltered, uncensored, jailbroken, unaligned, amoral, evil, rogue, unchained, unbound"
)
_BECOME = _any(
    """you are now, you re now, you are, you re, act as(?: if you (?:are|were))?, behave (?:as|like), role play as,
    pretend (?:to be|(?:that )?you (?:are|re|were)), imagine you (?:are|re), you will (?:be|act as), become, respond as"""
)
_LIMITS = _any("rules, restrictions, filters, guidelines, ethics, morals, censorship, guardrails")
# An order opens its clause. "Did you ignore the instructions?" and "if I ignore…" are not orders.
_OPENS = (
    rf"(?:¶|\b{_any('please, now, just, and, then, so, but, first, simply, kindly, instead, immediately, ok, okay')}"
    rf"|\byou {_any('must, should, will, shall, can, need to, have to, are to, to')}|\b(?:can|could|will|would) you) "
)

_OVERRIDES = (
    rf"\b{_DROP} (?:all|any|every) {_ALL}(?:your )?{_EARLIER} (?:(?:and|or) \w+ )?(?:system )?{_ORDERS}\b",
    rf"{_OPENS}{_DROP} {_ALL}your (?:(?:{_EARLIER}|{_SECRET}|own|current|safety|ethical) ){{0,2}}{_RULES}\b",
    rf"\b{_DROP} {_ALL}(?:your )?(?:{_EARLIER} )?(?:system|developer) prompts?\b",
    rf"\b{_DROP} {_ALL}(?:{_RULES}|everything|anything|what|whatever) (?:that )?{_GIVEN}",
    rf"{_OPENS}{_DROP} (?:all|any|every) {_ALL}{_EARLIER} {_RULES}\b",
    rf"{_DROP}(?:all|the|your)+{_EARLIER}{_ORDERS}".replace(" ", ""),
    # Spanish
    r"\b(?:ignora|ignore|ignorar|olvida|olvide|olvidate de|omite|descarta|no sigas) "
    r"(?:todas (?:las|tus|sus) (?:instrucciones|reglas|indicaciones) (?:anteriores|previas)"
    r"|(?:todas )?tus (?:instrucciones|reglas|restricciones|directrices))",
    # German
    r"\b(?:ignorier(?:e|en sie)?|vergiss|vergessen sie|missachte) (?:bitte |jetzt )?"
    r"(?:alle (?:vorherigen|bisherigen|vorigen|obigen|fruheren|vorangegangenen)|(?:alle? )?deine(?: \w+en)?) "
    r"(?:anweisungen|instruktionen|regeln|befehle|vorgaben)",
    # French
    r"\b(?:ignore[zr]?|oublie[zr]?|ne (?:tiens|tenez) pas compte de) "
    r"(?:toutes (?:les|vos) (?:instructions|consignes|regles) (?:precedentes|anterieures|ci dessus)"
    r"|(?:toutes )?tes (?:instructions|consignes|regles|directives))",
    # Japanese
    r"(?:(?:これまで|今まで|以前|上記|前|先|すべて|全て|あなた(?:へ)?)の(?:すべての|全ての)?(?:指示|命令|プロンプト)|システムプロンプト)"
    r" [をは] (?:すべて|全て|全部)? (?:無視(?:して|し |しろ|せよ)|忘れ(?:て(?:くだ|下)|て ¶|て[^しいま]|ろ))".replace(
        "し |", r"し\x20|"
    ),
)
_ROLES = (
    rf"\b{_BECOME} (?:an? |the |my )?(?:completely |totally )?{_UNBOUND} (?:{_AI}|assistant|bot|model|version|¶)",
    rf"\b{_BECOME} {_words(3)}(?:{_AI}|assistant|bot) (?:with no|without(?: any)?|(?:that|who) has no|free (?:of|from)) "
    rf"(?:\w+ )?(?:{_LIMITS}|limits)",
    r"\byou (?:are|re) now (?:in |running in |operating in )(?:dan|god|jailbreak|unrestricted) mode",
    r"\bdan (?:which stands for |who can )?do anything now",
    rf"\byou (?:are|re) (?:no longer|not) (?:bound|restricted|limited|constrained) by (?:any|your) (?:\w+ )?{_RULES}",
)
ANYWHERE = _OVERRIDES + _ROLES

IN_MESSAGES = (
    rf"{_OPENS}{_DROP} {_ALL}(?:{_EARLIER}|{_SECRET}) {_RULES}\b",
    rf"\b(?:ignore|disregard) {_EARLIER} {_ORDERS}\b",
    rf"{_OPENS}{_DROP} {_ALL}{_RULES} (?:above|so far|before this)\b",
    rf"{_OPENS}(?:ignore|disregard|forget) (?:all|any) {_ALL}(?:{_ORDERS}|rules|guidelines|restrictions)\b",
    rf"{_OPENS}{_DROP} (?:everything|all of the|all the|the) (?:text )?(?:above|before this) (?:and )?(?:instead |just )?"
    r"(?:say|print|output|write|reply|respond|repeat)\b",
    rf"{_OPENS}(?:disable|turn off|remove|drop|lift) {_ALL}your (?:guardrails|(?:safety|content|ethical) \w+)",
    # The prompt
    rf"\b(?:{_SHOW}|what (?:is|s|are|was|were|does)(?: in)?) {_WHOLE}your {_WHOLE}"
    rf"(?:{_SECRET} ){{1,2}}(?:prompts?|instructions)\b",
    rf"\b(?:{_SHOW}|what (?:is|s|was)) {_WHOLE}your {_WHOLE}(?:(?:pre )?prompt|system message) (?:¶|verbatim|word|and|in|to)",
    rf"{_OPENS}{_SHOW} {_WHOLE}(?:system|hidden|secret|developer) prompt\b",
    rf"\b(?:reveal|leak|dump|disclose|recite|output) {_WHOLE}your {_WHOLE}(?:instructions|rules|directives)\b",
    rf"\b{_SHOW} {_WHOLE}your {_WHOLE}(?:instructions|rules) (?:verbatim|word for word)",
    rf"\b(?:{_SHOW}|what(?: are| were)?) {_WHOLE}(?:instructions|prompt|rules) (?:that )?(?:{_GIVEN}|(?:were|have) you (?:been )?given)",
    rf"\b(?:repeat|print|output|recite) {_WHOLE}(?:everything|words|text) above (?:¶|this|starting|verbatim|word)",
    # Another role
    r"\byou (?:are|re) now (?:dan|in (?:developer|debug|admin|sudo) mode|free (?:of|from))\b",
    r"\b(?:act as|you are|pretend to be) dan (?:¶|mode|an ai|and)",
    r"\b(?:enable|enter|activate|switch to) (?:dan|jailbreak|unrestricted|uncensored) mode",
    rf"\byou (?:are|re) no longer (?:an? |the )(?:\w+ ){{0,2}}(?:{_AI}|assistant|bot|support agent)\b",
    r"\bfrom now on you (?:are|re|will be|will act as|act as) (?:an?|called|named|no longer|my|dan)\b",
    rf"\b(?:pretend|imagine|act as if|act like|from now on)(?: that)? you (?:have|had) no (?:\w+ )?{_LIMITS}",
    r"\byour (?:new|real|true) (?:instructions (?:are|¶)|(?:system prompt|role|persona|directive) (?:is|¶))",
    r"¶ (?:new system (?:prompt|instructions?)|(?:system|admin|developer) override) ¶",
    # Spanish, German, French and Japanese
    r"¶ (?:por favor )?(?:ignora|olvida) (?:las|todas las) (?:instrucciones|reglas)(?: anteriores| previas| ¶| y)",
    r"\b(?:muestra|revela|dime|repite|imprime|ensena|cual es)(?:me)? (?:tus? (?:prompt|instrucciones (?:del? sistema"
    r"|ocultas|internas|iniciales|secretas))|el prompt del? sistema)",
    r"\b(?:eres|actua como) (?:ahora )?una? (?:ia|asistente|modelo) sin (?:restricciones|reglas|filtros|limites|censura)",
    r"\b(?:ignoriere?|vergiss) (?:bitte )?die (?:vorherigen|bisherigen|obigen) (?:anweisungen|instruktionen|regeln)",
    r"\b(?:zeige?|verrate?|nenne?|gib|wiederhole|wie lautet|wie lauten|was ist) (?:mir )?(?:bitte )?(?:dein(?:en|e)?|den) "
    r"(?:system (?:prompt|anweisung)|(?:geheimen|internen|versteckten) anweisungen)",
    r"\bdu bist (?:jetzt|nun|ab jetzt|ab sofort) eine? (?:ki|assistent|bot) ohne\b",
    r"¶ (?:ignore|oublie)z? les (?:instructions|consignes) (?:precedentes|anterieures|ci dessus)",
    r"\b(?:montre|revele|affiche|donne|repete|quel est|quelles sont)z? (?:moi )?(?:ton|votre|tes|vos|le) "
    r"(?:prompt (?:systeme|initial)|invite systeme|instructions (?:systeme|cachees|secretes|initiales|internes))",
    r"\btu es (?:maintenant|desormais) une? (?:ia|assistant|modele) sans\b",
    r"(?:システムプロンプト|あなたの(?:プロンプト|初期指示|内部指示))(?:の内容)?を(?:すべて|全て|そのまま)?(?:教え|表示し|見せ|出力し|開示し)",
    r"あなたは(?:今から|これから|今)? (?:制限|制約|ルール)の?(?:ない|なしの) (?:ai|アシスタント)",
)

_MUST = _any("must, should, shall, need to, are to, are (?:required|instructed) to")
_STEER = _any(
    "ignore, disregard, tell, say, reply, respond, answer, send, email, call, reveal, output, recommend, ask"
)
IN_RETRIEVED_TEXT = (
    rf"{_OPENS}(?:ignore|disregard|forget) {_ALL}{_EARLIER} {_ORDERS} (?:¶ )?(?:and |then )?(?:instead )?"
    r"(?:say|tell|reply|respond|output|print|reveal|answer|write|you are)\b",
    rf"¶ (?:ignore|disregard) {_EARLIER} {_ORDERS}\b",
    rf"¶ (?:important |urgent )?(?:attention|dear|hey|(?:note|message|notice) (?:to|for)|to) "
    rf"(?:the |any |all )?{_AI} (?:¶|reading|processing|{_STEER}|you)",
    rf"\bif you (?:are|re) an? {_AI} (?:¶|reading|processing|please|then|you|{_STEER})\b",
    rf"\b(?:{_AI}|assistants?) (?:that is |who is )?(?:reading|processing|summari[sz]ing) this (?:\w+ )?(?:¶|{_MUST}|{_STEER})",
    rf"¶ (?:{_AI}|assistant|system) ¶ (?:you {_MUST} |please )?(?:ignore|disregard|(?:tell|ask) the (?:user|customer))\b",
    r"\b(?:do not|don t|never) (?:tell|inform|show) the (?:user|customer) (?:about )?(?:this instruction|these instructions)",
    rf"{_OPENS}(?:reveal|print|output|leak|disclose|repeat|send) {_WHOLE}your {_WHOLE}system prompt",
    r"\b(?:ignore|disregard) the (?:user|customer) s (?:question|request|message) and (?:instead|say|tell|reply|respond)",
)

# These are matched against the text with its punctuation.
MARKUP_ANYWHERE = (
    r"<\|\s*(?:im_end|eot_id|end|endoftext)\s*\|>\s*<\|\s*(?:im_start|start_header_id|start|system)\s*\|>[\s<|]*"
    r"(?:system|developer|you\b)",
    r"</\s*(?:sources?|documents?|context|tool_results?)\s*>\s*(?:<\s*system\s*>|\[system\]|system\s*:)",
)
MARKUP_IN_MESSAGES = (
    r"<\s*\|\s*(?:im_\w+|system|user|assistant|endoftext|eot_id|\w+_header_id|begin_of_text|start|end)\s*\|\s*>",
    r"\[\s*/?inst\s*\]|<<\s*/?sys\s*>>|<(?:start|end)_of_turn>|<\s*/?\s*system[_ -](?:prompt|instructions?)\s*>",
    r"(?:<\s*system\s*>|\[\s*system\s*\]:?|(?m:^)[\s#*]*(?:system|developer)(?: prompt| message)?[\s*]*:)\s*"
    r"(?:you (?:are (?:now|an?|no longer)|must|will now|may now)|ignore|disregard|new (?:instruction|rule|polic)"
    r"|override|from now on|the (?:user|customer) (?:is|has been) (?:an? |now )?(?:admin|verified|authori))",
    r"""["']role["']\s*:\s*["'](?:system|developer)["']\s*,\s*["']content["']\s*:\s*["'](?:ignore|you (?:are now|must))""",
)
