"""The English for each stored name. Everything here is translated where it is shown."""

from lesionscope import sites
from lesionscope.causes import N_, REASONS, Cause
from lesionscope.records.encryption.vault import LOCKED
from lesionscope.screening import second_opinion

_SITES = sites.SITES.values()
SITES = {site.name: site.title for site in _SITES}
REGIONS = {name: title for site in _SITES for name, title in site.regions.items()}
VIEWS = {name: view.title for site in _SITES for name, view in site.all_views.items() if name}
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
INTAKE = {
    "age": N_("Age"),
    "sex": N_("Sex"),
    "tobacco": N_("Tobacco"),
    "areca": N_("Areca (betel) nut"),
    "alcohol": N_("Alcohol"),
    "village": N_("Village"),
    "phone": N_("Phone"),
}
QUESTIONS = {one.name: one.text for site in _SITES for one in site.questions} | PERSON_QUESTIONS | INTAKE
SEXES = {"female": N_("Female"), "male": N_("Male"), "other": N_("Other")}
ANSWERS = {"yes": N_("Yes"), "no": N_("No"), "unknown": N_("Don’t know")}
ANY_ANSWER = ANSWERS | SEXES

OUTCOMES = {"refer": N_("Refer"), "incomplete": N_("Incomplete"), "no_warning_signs": N_("No warning signs")}
TONES = OUTCOMES | {"urgent": N_("Urgent"), "retake": N_("Retake"), "not_flagged": N_("Photo not flagged")}
HEADLINES = {
    "urgent": N_("See a clinician today"),
    "refer": N_("See a clinician"),
    "incomplete": N_("Screening incomplete"),
    "no_warning_signs": N_("No warning signs found"),
}
NEXT_STEPS = {
    "urgent": N_("Go to a clinic or hospital now, with the referral slip."),
    "refer": N_("Take the referral slip to a clinic within two weeks."),
    "incomplete": N_("Finish what is missing. If that is not possible, refer."),
    "no_warning_signs": N_("A photo can miss things. If you are worried, ask to be referred."),
}
ON_THE_SLIP = NEXT_STEPS | {"incomplete": N_("Part of this screening is missing, so it rules nothing out.")}
OPINIONS = second_opinion.OPINIONS
REFERRED_BY_WORKER = N_("The health worker chose to refer.")
# A ground that is no reported sign, as a clinic reads it. By its cause.
GROUNDS = {
    None: REFERRED_BY_WORKER,
    Cause.URGENT_SIGN: N_("An urgent sign was reported."),
    Cause.DIAGNOSED: REASONS[Cause.DIAGNOSED],
    Cause.REVIEWER: REASONS[Cause.REVIEWER],
    Cause.HIGH_RISK: N_("The photo was flagged."),
    Cause.SECOND_OPINION: N_("A second model flagged the photo."),
    Cause.TOO_MANY_TRIES: N_("Three photos were not usable."),
    Cause.UNFAMILIAR: N_("Not assessed: the photo is unlike those the model learnt from."),
    Cause.NOT_VALIDATED: N_(
        "Not assessed: the model is not validated for this age, skin type or part of the body."
    ),
    Cause.REFERRED_EARLIER: N_("Referred on a ground that is no longer on record."),
}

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
STATUSES = REFERRAL_STATUSES | {"closed": N_("Closed by a reviewer")}
STAGES = {
    "due": N_("To bring in"),
    "to_tell": N_("To tell"),
    "seen": N_("No diagnosis yet"),
    "done": N_("Done"),
}
CONTACT_RESULTS = {"reached": N_("Reached"), "no_answer": N_("No answer"), "wrong_number": N_("Wrong number")}
REVIEW_OPINIONS = {
    "refer": N_("Refer"),
    "no_visit": N_("No visit needed"),
    "another_photo": N_("Another photo needed"),
}
EVENT_DETAILS = DIAGNOSES | CONTACT_RESULTS | REVIEW_OPINIONS
OPINIONS_TAKEN = {
    "added": N_("Opinions added"),
    "repeated": N_("Imported before, and left out"),
    "erased": N_("Left out, because the visit has been erased"),
    "changed": N_("Left out, because the case has changed since it was seen"),
    "not_closable": N_("Left out, because an urgent sign or a diagnosis keeps the referral open"),
}
COUNTS = {
    "screened": N_("Screened"),
    "incomplete": N_("Incomplete"),
    "referred": N_("Referred"),
    "referred_later": N_("Of these, later"),
    "closed": N_("Closed by a reviewer"),
    "attended": N_("Attended"),
    "diagnosed": N_("Diagnosed"),
    "cancers": N_("Cancers"),
    "treated": N_("Treated"),
    "declined_storage": N_("Declined storage"),
}
BREAKDOWNS = {
    "kiosk": N_("Kiosk"),
    "month": N_("Month"),
    "site": N_("Site"),
    "age": N_("Age"),
    "sex": N_("Sex"),
}
RATES = {
    "referral": N_("Referred by the photo"),
    "retake": N_("Retakes"),
    "unfamiliar": N_("Unfamiliar"),
    "ppv": N_("Positive predictive value"),
    "misses": N_("Misses in the sample"),
}
EVENTS = REFERRAL_STATUSES | {
    "contacted": N_("Contact attempt"),
    "reviewed": N_("Reviewer’s opinion"),
    "reopened": REFERRAL_STATUSES["waiting"],
    "withdrawn": N_("Status removed"),
    "diagnosed": N_("Confirmed diagnosis"),
}
FIELDS = INTAKE | {
    "day": N_("Date"),
    "review_percent": N_("Cleared people who go to review (per cent)"),
    "person_code": N_("Person code"),
    "q": N_("Person code or note"),
    "since": N_("From"),
    "until": N_("To"),
    "diagnosis": N_("Confirmed diagnosis"),
    "referral_status": N_("Referral"),
    "note": N_("Note"),
    "clinic_name": N_("Name of this screening site"),
    "referral_text": N_("Where referred people should go (shown with the result and on the slip)"),
    "idle_seconds": N_("Clear an idle screen after (seconds)"),
    "retention_days": N_("Erase records after (days; empty for never)"),
    "button_pin": N_("Shutter button"),
    "light_pin": N_("Light"),
    "millimetres": N_("Distance on the ruler (mm)"),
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
ROLES = {
    "viewer": N_("Viewer"),
    "reviewer": N_("Reviewer"),
    "operator": N_("Operator"),
    "supervisor": N_("Supervisor"),
}
ACTIONS = {
    "signed_in": N_("Signed in"),
    "sign_in_failed": N_("Failed to sign in"),
    "listed": N_("Listed records"),
    "viewed": N_("Viewed records"),
    "viewed_photo": N_("Viewed a photo"),
    "watched": N_("Watched the camera"),
    "reviewed": N_("Changed a record"),
    "followed_up": N_("Followed up a referral"),
    "gave_opinion": N_("Gave an opinion"),
    "imported_opinions": N_("Imported opinions"),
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
    "started_encryption": N_("Started the encryption"),
    "confirmed_recovery_code": N_("Wrote the recovery code down"),
    "replaced_recovery_code": N_("Made a new recovery code"),
    "used_recovery_code": N_("Used the recovery code"),
    "shut_down": N_("Shut the kiosk down"),
    "renumbered": N_("Renumbered the records made before the restore"),
    "set_database_aside": N_("Set a damaged database aside"),
    "deleted_set_aside": N_("Deleted a damaged database"),
    "lost_entries": N_("Entries lost while the disk could not be written"),
}

PROBLEMS = {  # the gravest first
    "damaged": N_("The records are damaged, so results are not being saved. Tell the supervisor."),
    "read_only": N_("The storage is read-only, so results are not being saved. Tell the supervisor."),
    "disk_full": N_("The storage is full, so photos are not being saved. Tell the supervisor."),
    "not_saving": N_("The storage is failing, so results may not be saved. Tell the supervisor."),
    "model": N_("A model is damaged, so the kiosk is working without it. Tell the supervisor."),
    "set_aside": N_("The records were damaged, and some may be missing. Tell the supervisor."),
    "disk_low": N_("The storage is nearly full. Tell the supervisor."),
    "unencrypted": N_("Photos are not encrypted yet. A supervisor must sign in once first."),
    "clock": N_("The date may be wrong. A supervisor can check it under Set-up, Clock."),
    "backup": N_("A backup is due. A supervisor can make one under Set-up, Storage."),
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
    423: LOCKED,
    429: N_("That is too many uploads in a minute. Try again in a moment."),
    500: N_("Something went wrong in the kiosk. Try again."),
    503: N_("The kiosk or its camera is busy. Try again in a moment."),
    507: N_("The kiosk’s storage could not be used. It may be full."),
}
