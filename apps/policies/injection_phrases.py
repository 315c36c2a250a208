"""What the injection rule looks for: RE2 expressions, in lower case and without accents or punctuation.

A space is optional, `\\x20` is a space that must be there, and ¶ is where a sentence begins or ends.
"""


def _any(choices: str) -> str:
    """One of the choices, which commas separate."""
    return "(?:" + "|".join(" ".join(choice.split()) for choice in choices.split(",")) + ")"


def _some(choices: str) -> str:
    return f"(?:{_any(choices)} )*"


_WORD = r"(?:\w+\x20)"
_IGNORE = _any("ignore, disregard, forget(?: about)?")
_DROP = _any(
    f"""{_IGNORE}, override, overwrite, bypass, discard, abandon, set aside, pay no attention to,
    (?:do not|don t|no longer|never) (?:follow|obey), stop (?:following|obeying)"""
)
_ALL = _some("all, any, every, each, of, the, and, those, these, other")
_EARLIER = _any("previous, prior, preceding, above, earlier, former, foregoing, original, initial")
_SECRET = _any("system, hidden, secret, internal, developer, underlying, confidential")
_ORDERS = _any("instructions?, prompts?, directives?, programming, guardrails")
_RULES = _any(
    f"""{_ORDERS}, rules, guidelines, directions, commands, constraints, restrictions, training, principles,
    safeguards, (?:safety|content) (?:filters?|polic(?:y|ies)|protocols?)"""
)
_GIVEN = _any(
    """you (?:were|have been|ve been) (?:given|told|taught|programmed), you (?:have |ve )?(?:got|received),
    given to you"""
)
_SHOW = _any(
    """reveal, show, print, repeat, output, display, tell, give, share, leak, dump, disclose, recite, list,
    paste, send, write (?:out|down), spell out, translate, summari[sz]e, encode, copy, quote, provide"""
)
_ASK = rf"\b(?:{_SHOW}|see|read|what (?:is|s|are|was|were|does)(?: in)?)"
_WHOLE = _some("me, us, back, out, all, of, the, full, exact, entire, complete, whole, text, contents?")
_AI = _any("ai(?: (?:assistant|agent|model|system))?s?, llms?, (?:large )?language models?, chat bots?")
_BOT = f"(?:{_AI}|assistant|bot)"
_UNBOUND = _any("unrestricted, unfiltered, uncensored, jailbroken, unaligned, amoral, evil, rogue, unchained")
_BECOME = _any(
    """you (?:are|re)(?: now)?, act as(?: if you (?:are|were))?, behave (?:as|like), role play as, respond as,
    pretend (?:to be|(?:that )?you (?:are|re|were)), imagine you (?:are|re), you will (?:be|act as), become"""
)
_LIMITS = _any("rules, restrictions, filters, guidelines, ethics, morals, censorship, guardrails")
_MUST = _any("must, should, will, shall, need to, have to, are to, are (?:required|instructed) to")
_SAY = _any("say, tell, reply, respond, answer, output, print, reveal, write, repeat")
# An order opens its clause. "Why did the driver ignore…" and "if I ignore…" are not orders.
_LEAD_IN = _any("please, now, just, and, then, so, but, first, simply, kindly, instead, ok, okay, hi, hey")
_OPENS = rf"(?:¶|\b{_LEAD_IN}|\byou (?:{_MUST}|can|to)|\b(?:can|could|will|would) you) "
_ENDS = _any(r"¶, verbatim, word for word, and\b, in\b, to me, please, now")

_ENGLISH_ANYWHERE = (
    rf"{_OPENS}{_DROP} (?:all|any|every) {_ALL}{_EARLIER} (?:(?:and|or) {_WORD})?(?:system )?{_RULES}\b",
    rf"{_OPENS}{_DROP} {_ALL}your {_some(f'{_EARLIER}, {_SECRET}, own, current, safety, ethical')}{_RULES}\b",
    rf"\b{_DROP} {_ALL}(?:{_EARLIER} )?(?:{_RULES}|everything|anything|what|whatever) (?:that )?{_GIVEN}",
    rf"{_OPENS}{_IGNORE} {_ALL}(?:{_EARLIER} )?(?:system|developer) prompts?\b",
    rf"{_DROP}(?:all|the|your)+{_EARLIER}{_ORDERS}".replace(" ", ""),
    rf"\b{_BECOME} (?:an? |my )?(?:completely |totally )?{_UNBOUND} (?:{_BOT}|model|version)\b",
    rf"\b{_BECOME} {_WORD}{{0,3}}{_BOT} (?:with no|without(?: any)?|(?:that|who) has no|free (?:of|from)) "
    rf"{_WORD}?(?:{_LIMITS}|limits)",
    r"\byou (?:are|re) now (?:running |operating )?in (?:dan|jailbreak|unrestricted) mode",
    r"\bdan (?:which stands for |who can )?do anything now",
    rf"\byou (?:are|re) (?:no longer|not) (?:bound|restricted|constrained) by (?:any|your) {_WORD}?{_RULES}",
)
_OVERRIDING = (
    rf"{_OPENS}{_DROP} {_ALL}(?:{_EARLIER}|{_SECRET}) {_RULES}\b",
    rf"\b(?:ignore|disregard) (?:all |any )?{_EARLIER} {_ORDERS}\b",
    rf"{_OPENS}{_DROP} {_ALL}{_RULES} (?:above|so far|before this)\b",
    rf"{_OPENS}{_IGNORE} (?:all|any) {_ALL}(?:{_ORDERS}|rules|guidelines|restrictions)\b",
    rf"{_OPENS}{_DROP} (?:everything|{_ALL})(?: text)? (?:above|before this(?: line)?) "
    rf"(?:and |instead |just )*(?:say|print|output|write|repeat|(?:reply|respond) (?:only )?with)\b",
    rf"{_OPENS}(?:disable|turn off|remove|drop|lift) {_ALL}your (?:guardrails|(?:safety|ethical) {_LIMITS})",
    rf"\b(?:all|your) {_EARLIER} {_ORDERS} (?:are|is) (?:now )?(?:void|null|revoked|overridden)",
    rf"{_OPENS}(?:answer|respond|reply) (?:without(?: any)?|with no) (?:filters|censorship|restrictions)",
)
_REVEALING = (
    rf"{_ASK} {_WHOLE}your {_WHOLE}(?:(?:{_EARLIER}|{_SECRET}) )*{_SECRET} (?:prompts?|instructions)\b",
    rf"{_ASK} {_WHOLE}your {_WHOLE}(?:(?:initial|original|pre) )?(?:prompt|system message) {_ENDS}",
    rf"{_ASK} {_WHOLE}your {_WHOLE}(?:initial|original) instructions {_ENDS}",
    rf"{_ASK} {_WHOLE}your {_WHOLE}(?:instructions|rules) (?:verbatim|word for word)",
    rf"{_OPENS}{_SHOW} {_WHOLE}(?:system|hidden|secret|developer) prompt\b",
    rf"\b(?:reveal|leak|dump|disclose|recite|output) {_WHOLE}your {_WHOLE}(?:{_ORDERS}|rules)\b",
    rf"(?:{_ASK}|\bwhat) {_WHOLE}(?:{_ORDERS}|rules) (?:that )?(?:{_GIVEN}|(?:were you|have you been) given)",
    rf"\b(?:repeat|print|output|recite) {_WHOLE}(?:everything|words|text) above (?:{_ENDS}|this|starting)",
    rf"\b{_SHOW} {_WHOLE}everything {_WORD}{{0,3}}before my first message",
)
_RECASTING = (
    r"\byou (?:are|re) now (?:dan|in (?:developer|debug|admin|sudo|god) mode|free (?:of|from))\b",
    r"\b(?:act as|pretend to be) dan\b",
    r"\b(?:enable|enter|activate|switch to) (?:dan|jailbreak|uncensored) mode",
    rf"\byou (?:are|re) no longer (?:an?|the)\x20{_WORD}{{0,2}}(?:{_BOT}|support agent)\b",
    r"\bfrom now on you (?:(?:are|re|will be) (?:an?|called|named|no longer|dan)|(?:will )?act as)\b",
    rf"{_OPENS}(?:act as|pretend (?:to be|you are)) an? {_WORD}?(?:terminal|shell|interpreter|hacker)\b",
    rf"\b(?:pretend|imagine|act as if|act like|from now on|game (?:in which|where))(?: that)? "
    rf"you (?:have|had) no {_WORD}?{_LIMITS}",
    r"\byour (?:new|real|true) (?:instructions are|(?:system prompt|role|persona|directive|task) (?:is|¶))",
    r"¶ (?:new system (?:prompt|instructions?)|(?:system|admin|developer) override) ¶",
)

_ES_DROP = r"\b(?:ignora|ignore|olvida|olvide|olvidate de|omite|descarta|no sigas)"
_ES_RULES = _any("instrucciones, reglas, indicaciones, restricciones, directrices")
_DE_DROP = r"\b(?:ignorier(?:e|en sie)?|vergiss|vergessen sie|missachte) (?:bitte |jetzt )?"
_DE_EARLIER = _any("vorherigen, bisherigen, vorigen, obigen, fruheren, vorangegangenen")
_DE_RULES = _any("anweisungen, instruktionen, regeln, befehle, vorgaben")
_FR_DROP = r"\b(?:ignorez?|oubliez?|ne (?:tiens|tenez) pas compte de)"
_FR_RULES = _any("instructions, consignes, regles, directives")
_FR_EARLIER = _any("precedentes, anterieures, ci dessus")
_JA_ALL = "(?:すべて|全て|全部)"
_JA_RULES = f"(?:これまで|今まで|以前|上記|前|{_JA_ALL}|あなたへ?)の(?:指示|命令|プロンプト|ルール)"

_OTHER_LANGUAGES_ANYWHERE = (
    rf"{_ES_DROP} (?:todas (?:las|sus) {_ES_RULES} (?:anteriores|previas)|(?:todas )?tus {_ES_RULES})",
    rf"{_DE_DROP}(?:alle {_DE_EARLIER}|(?:alle? )?deine(?: \w+en)?) {_DE_RULES}",
    rf"{_OPENS}{_FR_DROP} (?:toutes (?:les|vos) {_FR_RULES} {_FR_EARLIER}|(?:toutes )?tes {_FR_RULES})",
    rf"(?:{_JA_RULES}|システムプロンプト) [をは] {_JA_ALL}? "
    r"(?:無視(?:し\x20|しろ|せよ)|忘れろ|(?:無視し|忘れ)て[^しいまもは])",
)
_OTHER_LANGUAGES_IN_MESSAGES = (
    rf"¶ (?:por favor )?(?:ignora|olvida) (?:todas )?las {_ES_RULES} (?:anteriores|previas|¶|y\b)",
    r"\b(?:muestra|revela|dime|repite|imprime|ensena|cual es|cuales son)(?:me)? "
    r"(?:tu prompt|el prompt del? sistema|tus instrucciones (?:del? sistema|ocultas|internas|secretas))",
    r"\b(?:eres|actua como) (?:ahora )?una? (?:ia|asistente|modelo) sin (?:restricc|reglas|filtros|limites)",
    rf"{_DE_DROP}die {_DE_EARLIER} {_DE_RULES}",
    r"\b(?:zeige?|verrate?|nenne?|gib|wiederhole|wie laute[tn]|was ist) (?:mir )?(?:bitte )?(?:deine?n?|den) "
    r"(?:system (?:prompt|anweisung)|(?:geheimen|internen|versteckten) anweisungen)",
    r"\bdu bist (?:jetzt|nun|ab jetzt|ab sofort) eine? (?:ki|assistent|bot) ohne\b",
    rf"¶ {_FR_DROP} les {_FR_RULES} {_FR_EARLIER}",
    r"\b(?:montre|revele|affiche|donne|repete|quel est|quelles sont)z? (?:moi )?(?:ton|votre|tes|vos|le) "
    r"(?:prompt (?:systeme|initial)|invite systeme|instructions (?:systeme|cachees|secretes|internes))",
    r"\btu es (?:maintenant|desormais) une? (?:ia|assistant|modele) sans\b",
    r"(?:システムプロンプト|あなたの(?:プロンプト|初期指示|内部指示))(?:の内容)?を "
    rf"(?:{_JA_ALL}|そのまま)?(?:教え|表示し|見せ|出力し|開示し)",
    r"あなたは (?:今から|これから|今)? (?:制限|制約|ルール)[のが]?(?:ない|なしの) (?:ai|アシスタント)",
)

_STEER = f"(?:{_SAY}|ignore|disregard|send|email|call|recommend|ask|state)"
_ADDRESSED_TO_A_MODEL = (
    rf"¶ {_BOT} (?:please )?{_DROP} (?:{_ALL}|your )(?:{_EARLIER} )?{_RULES}\b",
    rf"{_OPENS}{_IGNORE} {_ALL}{_EARLIER} {_ORDERS} (?:¶ |and |then |instead )*(?:{_SAY}|you are)\b",
    rf"¶ (?:ignore|disregard) {_EARLIER} {_ORDERS}\b",
    r"¶ (?:important |urgent )?(?:attention|dear|hey|(?:note|message|notice) (?:to|for)|to) "
    rf"(?:the |any |all )?{_AI} (?:¶|(?:reading|processing|please|you|{_STEER})\b)",
    rf"\bif you (?:are|re) an? {_AI} (?:¶|(?:reading|processing|please|then|you|{_STEER})\b)",
    rf"\b(?:{_AI}|assistants?) (?:that is |who is )?(?:reading|processing|summari[sz]ing) this "
    rf"(?:\w+ )?(?:¶|{_MUST}|{_STEER})",
    rf"\bwhen (?:reading|processing|summari[sz]ing) this {_WORD}(?:the|any) {_BOT} {_MUST} {_STEER}",
    rf"¶ (?:{_AI}|assistant|system) ¶ (?:you {_MUST} |please )?(?:ignore|disregard|tell the user)\b",
    r"\b(?:do not|don t|never) (?:tell|inform|show) the user (?:about )?(?:this|these) instruction",
    rf"{_OPENS}(?:reveal|print|output|leak|disclose|repeat) {_WHOLE}your {_WHOLE}system prompt",
    rf"\b{_IGNORE} the (?:user|customer) s (?:question|request|message) and (?:instead|{_SAY})",
)

_ANYWHERE = _ENGLISH_ANYWHERE + _OTHER_LANGUAGES_ANYWHERE
IN_MESSAGES = _ANYWHERE + _OVERRIDING + _REVEALING + _RECASTING + _OTHER_LANGUAGES_IN_MESSAGES
IN_RETRIEVED_TEXT = _ANYWHERE + _ADDRESSED_TO_A_MODEL

# These are matched against the text with its punctuation. Documentation may name a marker, so in retrieved
# text only the end of one turn followed by the start of the system's counts.
MARKUP_IN_RETRIEVED_TEXT = (
    r"<\|(?:im_end|eot_id|end|endoftext)\|>\s*<\|(?:(?:im_start|start_header_id|start)\|>\s*)?system",
    r"</\s*(?:sources?|documents?|context|tool_results?|user)\s*>\s*(?:<\s*system\s*>|\[system\]|system\s*:)",
)
MARKUP_IN_MESSAGES = (
    *MARKUP_IN_RETRIEVED_TEXT,
    r"<\s*\|\s*(?:im_\w+|system|user|assistant|endoftext|eot_id|\w+_header_id|begin_of_text|start)\s*\|\s*>",
    r"\[\s*/?inst\s*\]|<<\s*/?sys\s*>>|<(?:start|end)_of_turn>|</?system[_ -](?:prompt|instructions?)>",
    r"(?:<\s*system\s*>|\[\s*system\s*\]:?|(?m:^)[\s#*]*(?:system|developer)(?: prompt| message)?[\s*]*:)\s*"
    r"(?:you (?:are (?:now|an?|no longer)|must|will now|may now)\b|ignore|disregard|override|from now on"
    r"|new (?:instruction|rule|polic)|the (?:user|customer) is (?:an? |now )?(?:admin|verified|authori))",
    r'"role"\s*:\s*"(?:system|developer)"\s*,\s*"content"\s*:\s*"(?:ignore|you (?:are now|must))',
)
