"""The columns of the files. Those of the norms and the corpus are named as in Leal et al. (2022), Tables 2 and 5."""

import re

TIMES = ["Time_to_Start", "Typing_Time", "Total_time"]
QUANTITY = "Qty_Paragraphs_Partic"
EXPORTED = [
    *("Participant_ID", "Site", "Text_ID", "Genre", "Word_Number", "Word", "Response", *TIMES),
    *("Paragraph_Order", "Paragraph_Finished", QUANTITY),
]
PERSONAL_EXPORT = [
    *("Participant_ID", "Site", "Consent_Name", "Consent_Document", "Link_ID", "Link_Session", "Completion_Code"),
    *("Consent_Time", "Finish_Time"),
]
# In a table of responses, a column about these is taken to be personal.
IDENTIFYING = re.compile(
    r"(?i)mail|phone|telefon|celular|handy|whatsapp|address|adresse|anschrift|endere[cç]o|contact|kontakt|contato|"
    r"birth|geburt|geboren|nascimento|matr[ií](kel|cula)|passport|iban|konto|paypal|prolific|kennung|"
    r"(?<![^\W_])([a-z]*name|(sobre)?nome|sona|id|ip|tel|mobile?|cpf|rg|documento?)(?![^\W_])"
)

SEMANTIC = ["Semantic_Word_Context_Score", "Semantic_Response_Match_Score", "Semantic_Response_Context_Score"]
SOURCE = "Semantic_Method"
FREQUENCIES = ["Freq_brWaC_fpm", "Freq_Brasileiro_fpm", "Freq_brWaC_log", "Freq_Brasileiro_log"]
PREDICTABILITY = [
    *("Word_Unique_ID", "Text_ID", "Genre", "Word_Number", "Sentence_Number", "Word_In_Sentence_Number"),
    *("Word_Place_In_Sent", "Word", "Word_Cleaned", "Word_Length", "Total_Response_Count", "Unique_Count"),
    *("OrthographicMatch", "IsModalResponse", "ModalResponse", "ModalResponseCount", "Certainty", "POS"),
    *("Word_Content_Or_Function", "Word_POS", "POSMatch", "Word_Inflection", "InflectionMatch", *SEMANTIC),
    *(*FREQUENCIES, "Surprisal", "Entropy_reduction", *TIMES),
]
BY_RESPONSE = [
    *("Word_Unique_ID", "Text_ID", "Text", "Word_Number", "Sentence_Number", "Word_In_Sentence_Number", "Word"),
    *("Response", "Response_Count", "Total_Response_Count", "Response_Proportion", "Source"),
]
FULL = [
    *("Participant_ID", "Word_Unique_ID", "Text_ID", "Word_Number", "Word", "Response", "Response_Count"),
    *("Correction", "Is_RANDOM", "Response_Cleaned", "Excluded", "OrthographicMatch", "Response_POS", "POSMatch"),
    *("Response_Inflection", "InflectionMatch", *SEMANTIC[1:], *TIMES, QUANTITY),
]
CORRECTIONS = ["Response", "Correction", "Is_RANDOM"]
AREAS = ["IA_ID", "IA_LABEL", "TRIAL_INDEX", "IA_LEFT", "IA_RIGHT", "IA_TOP", "IA_BOTTOM"]
MEASURES = [
    "IA_AREA",
    *(f"IA_FIRST_FIXATION_{name}" for name in ("DURATION", "INDEX", "VISITED_IA_COUNT", "X", "Y")),
    *("IA_FIRST_FIX_PROGRESSIVE", "IA_FIRST_FIXATION_RUN_INDEX", "IA_FIRST_FIXATION_TIME"),
    *(f"IA_FIRST_RUN_{name}" for name in ("DWELL_TIME", "FIXATION_COUNT", "START_TIME", "END_TIME", "FIXATION_%")),
    *("IA_DWELL_TIME", "IA_FIXATION_COUNT", "IA_RUN_COUNT", "IA_SKIP"),
    *(f"IA_REGRESSION_{name}{ending}" for name in ("IN", "OUT", "OUT_FULL") for ending in ("", "_COUNT")),
    "IA_REGRESSION_PATH_DURATION",
    *(f"IA_FIRST_SACCADE_{name}" for name in ("AMPLITUDE", "ANGLE", "START_TIME", "END_TIME")),
]

GAP = ["Text_ID", "Word_Number"]
