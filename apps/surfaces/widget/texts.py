"""All that the widget itself says. The script gets one language of it, and fills in the braces."""

from django.utils.translation import pgettext_lazy

TEXTS = {
    "open": pgettext_lazy("widget", "Open support chat"),
    "unread": pgettext_lazy("widget", "Unread messages: {count}"),
    "close": pgettext_lazy("widget", "Close chat"),
    "notice": pgettext_lazy("widget", "AI assistant. A person joins when it cannot help."),
    "greeting": pgettext_lazy(
        "widget", "Hi! Ask me a question, and I'll show you where the answer comes from."
    ),
    "conversation": pgettext_lazy("widget", "Conversation"),
    "placeholder": pgettext_lazy("widget", "Write a message"),
    "send": pgettext_lazy("widget", "Send"),
    "you": pgettext_lazy("widget", "You"),
    "assistant": pgettext_lazy("widget", "AI assistant"),
    "staff": pgettext_lazy("widget", "Support team"),
    "source": pgettext_lazy("widget", "Source {number}"),
    "page": pgettext_lazy("widget", "page {page}"),
    "read": pgettext_lazy("widget", "Read the article"),
    "person": pgettext_lazy("widget", "Talk to a person"),
    # Translators: sent as the customer's message, so apps/conversations/phrases.py must know it.
    "personRequest": pgettext_lazy("widget", "I'd like to talk to a person."),
    "working": pgettext_lazy("widget", "Thinking…"),
    "retrieve": pgettext_lazy("widget", "Searching…"),
    "draft": pgettext_lazy("widget", "Reading what I found…"),
    "repair": pgettext_lazy("widget", "Rewording the answer…"),
    "verify": pgettext_lazy("widget", "Checking the answer…"),
    "held": pgettext_lazy("widget", "Waiting for our team to check the answer"),
    "waiting": pgettext_lazy("widget", "Waiting for our team"),
    "with_staff": pgettext_lazy("widget", "You are talking to our team"),
    "backAt": pgettext_lazy("widget", "Back: {time}"),
    "helpful": pgettext_lazy("widget", "This helped"),
    "unhelpful": pgettext_lazy("widget", "This did not help"),
    "rate": pgettext_lazy("widget", "How did we do?"),
    "stars": pgettext_lazy("widget", "{rating} out of 5"),
    "comment": pgettext_lazy("widget", "Anything to add? (optional)"),
    "sendComment": pgettext_lazy("widget", "Add comment"),
    "rated": pgettext_lazy("widget", "Thank you for your feedback."),
    "emailOffer": pgettext_lazy("widget", "Get the reply by email too"),
    "email": pgettext_lazy("widget", "Your email address"),
    "emailSave": pgettext_lazy("widget", "Save"),
    "emailLeft": pgettext_lazy("widget", "We'll also send the reply to {address}."),
    "emailChange": pgettext_lazy("widget", "Change"),
    "emailInvalid": pgettext_lazy("widget", "That is not an email address."),
    "reconnecting": pgettext_lazy("widget", "Reconnecting…"),
    "unavailable": pgettext_lazy("widget", "Chat is not available right now."),
    "signIn": pgettext_lazy("widget", "Sign in to chat with us."),
    "signInAgain": pgettext_lazy(
        "widget", "We couldn't confirm who you are. Reload the page, or sign in again."
    ),
    "tooLong": pgettext_lazy("widget", "That message is too long: the limit is {limit} characters."),
    "tooFast": pgettext_lazy("widget", "That is a lot at once. Please wait a minute, then try again."),
    "failed": pgettext_lazy("widget", "That didn't go through. Please try again."),
}
