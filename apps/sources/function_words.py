"""The words of each language that say nothing about a subject. The lists are model-written.

They are short on purpose. Published stop lists also drop words such as "pièce", "nom" and "день",
which a customer may well be asking about.
"""

from apps.common.words import STOP_WORDS, fold

_STOP = {
    "de": """aber alle als also am an auch auf aus bei beim bin bis bitte da damit dann darf das dass dein
        deine dem den denn der des dich die dies diese diesem diesen dieser dieses dir doch du durch ein eine
        einem einen einer eines er es euch euer eure für habe haben habt hat hatte ich ihm ihn ihnen ihr ihre
        ihrem ihren ihrer im in ins ist ja kann kannst kein keine keinen können könnt könnte man mein meine
        meinem meinen meiner meines mich mir mit muss müssen nach nicht noch nur ob oder sein seine sich sie
        sind so soll sollte um und uns unser unsere unserem unseren unserer vom von wann war warum was welche
        welchem welchen welcher welches wem wen wenn wer werde werden wie wieso will wir wird wo wohin wurde
        zu zum zur""",
    "es": """a al algo algún alguna como con cuál cuáles cuándo de debe debo del dónde el ella ellos en es esa
        ese eso esta están estas este esto estos estoy fue ha han hay he la las le les lo los me mi mis muy ni
        no nos nuestra nuestras nuestro nuestros o os para pero podemos podría por porque puede pueden puedes
        puedo que quién se ser si son soy su sus también te tenéis tenemos tengo tiene tienen tienes tu tus un
        una unas uno unos usted ustedes y ya yo""",
    "fr": """a ai au aux avec avez avons c ce cela ces cet cette comment d dans de des dois doit du elle elles
        en est et êtes être il ils j je l la le les leur leurs lui m ma mais me mes moi mon n ne nos notre
        nous on ont ou par pas peut peuvent peux pour pourquoi pouvez puis qu quand que quel quelle quelles
        quels qui quoi s sa se ses si sont suis sur t ta te tes ton tu un une vos votre vous y ça""",
    "it": """a ad agli ai al all alla alle anche avete c che chi ci come con cosa d da dai dal dall dalla
        degli dei del dell della delle deve devo di dove e ed gli ha hanno ho i il in io l la le lo ma mi mia
        mie miei mio ne nei nel nell nella non nostra nostro o per perché posso potete può puoi qual quale
        quali quando questa questo se si sono su sua sul sull sulla suo ti tu tua tuo un una uno vi""",
    "pt": """a ao aos as com como da das de deve devo do dos e ela ele em essa esse esta este estão eu foi há
        isso já mas me meu meus minha minhas na nas não no nos nossa nosso o onde os ou para pela pelo pode
        podem por porque posso quais qual quando que quem são se ser seu seus sua suas tem tenho um uma você
        vocês""",
    "nl": """aan als ben bij dan dat de deze die dit door een en er geen heb hebben heeft het hoe ik in is je
        jij jouw jullie kan kun kunnen kunt maar mag me met mij mijn moet naar niet nog of om ons onze ook op
        te tot u uit uw van voor waar waarom wanneer was wat we welk welke wie wij worden wordt ze zijn""",
    "sv": """att av de dem den det detta din dina ditt du där eller en er ett från för har hur i inte jag kan
        man med men mig min mina mitt måste ni när och om oss på ska som till vad var varför vem vi vilka
        vilken vilket är""",
    "pl": """a aby ale by co czy dla dlaczego do gdy gdzie i jak jaka jaki jakie jest jeśli kiedy kto która
        które który lub ma mam mi mnie mogę moja moje może można mój na nie o od oraz po przez się są ta ten
        to w we z za ze że""",
    "tr": """ama ben benim bir biz bu da de en gibi hangi her için ile ise kim mi miyim misiniz mu musunuz
        nasıl ne neden nedir nerede o siz sizin şu ve veya ya""",
    "id": """ada adalah akan anda apa apakah atau bagaimana bisa dan dapat dari dengan di ini itu kami kapan
        ke pada saya tidak untuk yang""",
    "ru": """а без бы был была были было быть в вам вас ваш ваша ваше вашего ваши во вы где да для до его ее
        если есть же за и из или им их к как какая какие каким какое какой какую когда кто куда ли меня мне
        мной могу моего моей может можете можно мое мои мой мою моя мы на нам нас наш наша наши не нет ни но о
        об он она они от по почему при с со так то у уже чем что чтобы эта эти это этот я""",
    "uk": """а або але без би був була було в вам вас ваш ви від де для до є з за і із й його коли ми мене
        мені мій можна можу моя на не ні по при та так те ти у хто це цей чи чому що щоб я як яка який які""",
    "ar": """أن أنا أو أي أين إذا إلى التي الذي تم على عن في كان كيف لا لدي لديكم لم لماذا ما ماذا متى مع من
        هذا هذه هل هو هي و يمكن يمكنك يمكنني""",
    "he": """או איזה איך איפה אל אם אני אפשר את אתם גם האם הוא היא זה זו יש כי כיצד לא לי למה מה מי מתי ניתן
        על עם של שלי שלך""",
}
STOP = {"en": STOP_WORDS} | {code: frozenset(fold(words).split()) for code, words in _STOP.items()}

# Words that frame a question, which its answer need not repeat.
_FRAMING = {
    "de": """viel viele lange lang hoch gibt geht gehen möchte brauche benötige bekomme bekommen erhalte tun
        tue machen mache finde möglich eigentlich denn etwas jemand hallo danke frage wissen gern gerne mal
        bieten bietet passiert bedeutet heißt gilt funktioniert dauert kostet kosten teuer oft lautet schon
        wieder jetzt guten tag über nehmen nehme geben gebe nutzen benutzen verwenden""",
    "es": """cuánto cuánta cuántos cuántas tiempo quiero quisiera necesito hago hacer hace posible saber hola
        gracias favor pregunta ofrecen ofrecéis pasa ocurre significa funciona tarda tardan dura cuesta
        cuestan vale precio usar uso dar darme existe cada sobre buenos buenas""",
    "fr": """combien temps veux voudrais souhaite besoin faire fais faut possible savoir bonjour merci plaît
        question proposez passe signifie fonctionne prend dure coûte coûtent prix existe utiliser""",
    "it": """quanto quanta quanti quante tempo voglio vorrei bisogno fare faccio possibile sapere ciao grazie
        favore offrite succede significa funziona dura vuole costa costano prezzo""",
    "pt": """quanto quanta quantos quantas tempo quero gostaria preciso fazer faço possível saber olá obrigado
        obrigada favor oferecem acontece significa funciona demora dura custa custam preço""",
    "nl": """hoeveel lang wil graag nodig doen doe mogelijk weten hallo bedankt krijg gebeurt betekent werkt
        duurt kost kosten prijs""",
    "ru": """сколько долго времени хочу нужно надо нужен делать сделать возможно узнать подскажите скажите
        пожалуйста здравствуйте спасибо вопрос будет означает значит занимает длится стоит стоят цена
        часто""",
}
FRAMING = {code: frozenset(fold(words).split()) for code, words in _FRAMING.items()}

# Without spaces there are no words to look up, so these patterns cut a question into its subjects.
UNSPACED_FRAMING = {
    "zh": "请问|請問|你好|您好|谢谢|謝謝|[你您我他它][们們]?|为什么|為什麼"
    "|什么时候|什麼時候|什[么麼]意思|什[么麼]"
    "|怎[么麼][样樣办辦]?|怎[样樣]|如何|多[长長][时時][间間]|多少[钱錢]?|多久|哪[里裡儿些个個种種]?|是否|是不是"
    "|能不能|可不可以|有[没沒]有|可以|能够|需要|[应應][该該]|如果|一下|提供|支持|[这這那][个個]?|[几幾]"
    "|[的了吗嗎呢吧啊是在有和或与想要能会會就都也还還把被给給从從到么]",
    "ja": "教えて|場合|方法|可能|必要|意味|何[日時回年]?間?|私|[\\p{Hiragana}]",
    "ko": "어떻게|얼마나?|언제|어디[서에]?|무엇|\\b(?:수|몇|왜|뭐)\\b|[있없]?[나까]요\\b"
    "|[합입습됩]니[까다]\\b|[하되인]?[나가]요\\b|(?<=\\w\\w)(?:에서|으로|[은는이가을를에의도로와과할])\\b"
    "|[은는을를]\\b",
    "th": "อย่างไร|ยังไง|เท่าไ(?:หร่|ร)|อะไร|ที่ไหน|เมื่อไ(?:หร่|ร)|ได้ไหม|ไหม|หรือไม่|สามารถ|ครับ|ค่ะ|คะ|ฉัน",
}
