"""The English for each stored name. Everything here is translated where it is shown."""

from lesionscope import sites
from lesionscope.causes import N_, Cause
from lesionscope.screening import second_opinion

_SITES = sites.SITES.values()
SITES = {site.name: site.title for site in _SITES}
SKIN_REGIONS = {name: title for site in _SITES if site.has_spots for name, title in site.regions.items()}
REGIONS = {name: title for site in _SITES for name, title in site.regions.items()}
VIEWS = {name: view.title for site in _SITES for name, view in site.views.items() if name}
# By view, or else by site.
DIRECTIONS = {name or site.name: view.direction for site in _SITES for name, view in site.views.items()}
HINTS = {
    Cause.TOO_DARK: N_("Too dark. Add light."),
    Cause.TOO_BRIGHT: N_("Too bright. Use less light."),
    Cause.BLURRED: N_("Blurred. Hold still."),
    Cause.GLARE: N_("Glare. Change the angle."),
    Cause.TOO_FAR: N_("Move closer."),
    Cause.TOO_CLOSE: N_("Too close. Zoom out."),
    Cause.CUT_OFF: N_("Put the spot in the middle."),
    Cause.SEVERAL_SPOTS: N_("More than one spot is in view. Zoom in on one."),
    Cause.NO_LESION: N_("No spot in view. Move closer."),
    Cause.NOT_SKIN: N_("Aim at the skin."),
    Cause.NOT_A_MOUTH: N_("Aim at the open mouth."),
}

PERSON_QUESTIONS = {
    "child": N_("Is the person under 18?"),
    "dark_skin": N_("Is the skin dark brown or black (Fitzpatrick V or VI)?"),
}
QUESTIONS = {one.name: one.text for site in _SITES for one in site.questions} | PERSON_QUESTIONS
ANSWERS = {"yes": N_("Yes"), "no": N_("No"), "unknown": N_("Don’t know")}

OUTCOMES = {"refer": N_("Refer"), "no_warning_signs": N_("No warning signs"), "retake": N_("Retake")}
TONES = OUTCOMES | {"urgent": N_("Urgent"), "unfinished": N_("Unfinished")}
HEADLINES = {
    "urgent": N_("See a clinician today"),
    "refer": N_("See a clinician"),
    "no_warning_signs": N_("No warning signs found"),
    "retake": N_("Not screened yet"),
    "unfinished": N_("Unfinished"),
}
NEXT_STEPS = {
    "urgent": N_("Go to a clinic or hospital now, with the referral slip."),
    "refer": N_("Take the referral slip to a clinic within two weeks."),
    "no_warning_signs": N_("A photo can miss things. If you are worried, ask to be referred."),
    "retake": N_("Take another photo. If that is not possible, refer."),
    "unfinished": N_("Screen the person again."),
}
OPINIONS = second_opinion.OPINIONS
NOT_ANSWERED = N_("The questions were not answered.")
PARTLY_SCREENED = N_("Only partly screened")
REFERRED_BY_WORKER = N_("The health worker chose to refer.")

MEASUREMENTS = {
    "asymmetry": N_("Asymmetry"),
    "border_irregularity": N_("Border"),
    "colour_variation": N_("Colour"),
    "glcm_contrast": N_("Texture"),
}
LEVELS = {
    "asymmetry": {"low": N_("Halves match"), "medium": N_("Halves differ a little"), "high": N_("Lopsided")},
    "border_irregularity": {"low": N_("Regular"), "medium": N_("A little ragged"), "high": N_("Ragged")},
    "colour_variation": {"low": N_("Even"), "medium": N_("Some variety"), "high": N_("Patchy")},
    "glcm_contrast": {"low": N_("Smooth"), "medium": N_("A little rough"), "high": N_("Rough")},
}

DIAGNOSES = {name: title for site in _SITES for name, title in site.diagnoses.items()}
REFERRAL_STATUSES = {
    "waiting": N_("Waiting"),
    "attended": N_("Attended"),
    "treated": N_("Treated"),
    "missed": N_("Did not attend"),
    "declined": N_("Declined"),
}
SOURCES = {
    "pi": N_("Pi camera"),
    "usb": N_("USB camera"),
    "folder": N_("Folder of photos"),
    "practice": N_("Practice camera"),
    "upload": N_("Upload or phone"),
    "none": N_("No photo"),
}
GROUPS = {"nail": N_("Nails"), "child": N_("Children"), "dark_skin": N_("Dark skin")}
FIGURES = {"sensitivity": N_("Sensitivity"), "specificity": N_("Specificity"), "refer_auc": N_("Refer AUC")}
ROLES = {"viewer": N_("Viewer"), "operator": N_("Operator"), "supervisor": N_("Supervisor")}
ACTIONS = {
    "signed_in": N_("Signed in"),
    "sign_in_failed": N_("Failed to sign in"),
    "listed": N_("Listed records"),
    "viewed": N_("Viewed records"),
    "viewed_photo": N_("Viewed a photo"),
    "watched": N_("Watched the camera"),
    "reviewed": N_("Changed a record"),
    "exported": N_("Exported"),
    "erased": N_("Erased"),
    "changed_settings": N_("Changed settings"),
    "added_account": N_("Added an account"),
    "removed_account": N_("Removed an account"),
    "installed_model": N_("Installed a model"),
    "rolled_back_model": N_("Rolled a model back"),
    "set_second_opinion": N_("Chose a second opinion"),
    "dropped_second_opinion": N_("Turned a second opinion off"),
    "changed_password": N_("Changed a password"),
    "backed_up": N_("Made a backup"),
    "restored": N_("Restored a backup"),
    "renumbered": N_("Renumbered the records made before the restore"),
    "set_database_aside": N_("Set a damaged database aside"),
    "deleted_set_aside": N_("Deleted a damaged database"),
    "lost_entries": N_("Entries lost while the disk could not be written"),
}

PROBLEMS = {  # the gravest first
    "damaged": N_("The records are damaged, so results are not being saved. Tell the supervisor."),
    "read_only": N_("The storage is read-only, so results are not being saved. Tell the supervisor."),
    "disk_full": N_("The storage is full, so results are not being saved. Tell the supervisor."),
    "not_saving": N_("The storage is failing, so results may not be saved. Tell the supervisor."),
    "model": N_("A model is damaged, so the kiosk is working without it. Tell the supervisor."),
    "set_aside": N_("The records were damaged, and some may be missing. Tell the supervisor."),
    "disk_low": N_("The storage is nearly full. Tell the supervisor."),
}
ACCOUNT_PROBLEM = N_("That change to the accounts is not possible.")
STALE_PAGE = N_("This page was out of date, so nothing was done. Go to the start and try again.")
ERRORS = {
    400: N_("That request could not be understood."),
    401: N_("A sign-in or a valid token is needed."),
    403: N_("Your role does not allow this."),
    404: N_("There is nothing here. It may have been erased."),
    410: N_("That visit has ended. Start a new one."),
    413: N_("That is too large. A file may have up to 64 MB."),
    429: N_("That is too many uploads in a minute. Try again in a moment."),
    500: N_("Something went wrong in the kiosk. Try again."),
    503: N_("The kiosk or its camera is busy. Try again in a moment."),
    507: N_("The kiosk’s storage could not be used. It may be full."),
}
