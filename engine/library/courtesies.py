"""The English replies that ship with Suggest, so that an empty workspace has cards. None states a fact."""

GREETING = "Hi {customer_name},"
CLOSING = "Please let me know if there is anything else I can help with."

GENERAL_COURTESIES = 4  # the first so many suit any message
# Each reply, which follows GREETING, with the kinds of message that it suits.
COURTESIES = {
    "thanks for getting in touch. Could you tell me a little more, so that I can help?": (
        "Hello, I need some help.",
        "I have a question.",
    ),
    "thanks for your question. Let me look into this for you.": (
        "Is this possible, and how much does it cost?",
        "Do you offer this? How do I do it?",
        "Can you change or cancel it for me?",
    ),
    "I'm sorry for the trouble. Let me look into this for you.": (
        "Something has gone wrong. Please fix it.",
        "I have been waiting for days and nobody answers.",
        "I was charged too much.",
    ),
    "I'm sorry to hear that. Could you tell me more about what happened?": (
        "This is terrible service, and I am very disappointed.",
        "I want to make a complaint.",
    ),
    "I'm sorry about this. Could you send me your order number, so that I can look into it?": (
        "My order has not arrived. Where is my parcel?",
        "I got the wrong item, and one is missing.",
        "Where is my refund?",
    ),
    "thanks for getting in touch. Could you send me your order number?": (
        "I would like to change or cancel my order.",
        "I want to return or exchange an item.",
    ),
    "I'm sorry about this. Could you send me a photo, so that I can see what is wrong?": (
        "It arrived damaged.",
        "The product is broken, torn or leaking.",
    ),
    "I'm sorry for the trouble. Could you tell me which device and version you use, and what you see?": (
        "The app keeps crashing.",
        "The website shows an error and does not work.",
    ),
    "I'm sorry for the trouble. Could you tell me which email address your account is under?": (
        "I cannot log in to my account.",
        "There is a problem with my subscription or my bill.",
    ),
    "thanks for those details. Let me take a look.": (
        "Here is my name and my order number.",
        "Yes, that is right. I have sent it.",
    ),
    "I'm sorry that this did not help. Could you tell me exactly what happens now?": (
        "I tried that and it still does not work.",
    ),
    "you're welcome! Let me know if there is anything else I can help with.": (
        "Thank you!",
        "Thanks, that fixed it.",
    ),
    "thank you for your kind words! We really appreciate it.": (
        "I love it. You have been wonderful.",
        "Great service, well done!",
    ),
    "thank you for the suggestion. We appreciate you taking the time to share it.": (
        "It would be nice if you added this feature.",
    ),
    "I'm so very sorry for your loss. Please take your time, and tell me how I can help.": (
        "My mother has passed away.",
        "I am writing because my husband died.",
    ),
    "I'm so sorry to hear this, and thank you for telling us. Are you safe and all right now?": (
        "I was hurt and had to go to hospital.",
        "I cannot go on any more.",
    ),
}
