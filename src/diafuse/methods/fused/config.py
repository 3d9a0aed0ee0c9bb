"""Every constant that gates a decision of the default method, with its unit and its reason.

A frame is 33.75 ms. Those that only size a block of work or scale a network's input stay with their code.
"""

# Segmentation
SHORT_SECONDS = 180.0  # so short a recording says little and costs little, so it gets denser windows
MUTE_POWER = 1e-8  # 60 dB under loud speech, as on a track that is gated or muted
SHORTEST_MUTE_FRAMES = 9  # 0.3 s; less is a pause within a turn
SHORTEST_SEGMENT_FRAMES = 9  # 0.3 s; less says too little about a speaker
LONGEST_SEGMENT_FRAMES = 45  # 1.5 s; more too often hides a change of speaker
LEAST_LOCAL_ACTIVITY = 0.3  # the mean probability that a local speaker talks in a segment that is theirs
LEAST_GROUP_SECONDS = 1.25  # of solo speech in a channel group; less is a stray sound,
LEAST_GROUP_SHARE = 0.03  # unless it is this much of a short recording's

# Clustering
LINKAGE_STOP = 1.1  # the score alone joins only what is more alike than the usual same-speaker pair (1)
NEAR_FRAMES = 900  # 30 s; segments this close were spoken from the same seats
SURE_ODDS = 2.0  # log-odds at which merging one second of speech needs no more evidence
UNCERTAIN_ODDS = -2.5  # log-odds above which a pair of clusters is worth the voice model's time
EMBEDDING_ROUNDS = ((2, 2), (4, 3), (12, 8))  # segments embedded of each cluster, if both have so many

# Speaker counting
ODDS_WITHOUT_VOICE = (
    -0.75
)  # log-odds that keep a cluster with no voice model, as real voices then merge easily
GIVEN_COUNT_ODDS = 3.0  # log-odds that a cluster gains when the user says how many speakers there are
LONG_SECONDS, WELL_EMBEDDED = 15.0, 5  # of a cluster, and its segments embedded, for its voice to decide
OWN_VOICE_LIKENESS = 0.6  # under it, over nine in ten such pairs that take turns are two people
TAKING_TURNS = 0.25  # of two clusters' pairs that the segmenter parts; one person's stay under 0.2
PLAIN_SECONDS, PLAIN_ODDS = 60.0, -3.0  # a cluster this long, with log-odds this low, is part of another

# Resegmentation
SURE_SILENCE = 0.7  # the segmenter's probability above which a frame teaches the noise model
SURE_SPEECH, SURE_POWER = 0.7, 6  # the floor under the network passes 1/2 where the segmenter is 95% sure
SHORTEST_PAUSE_STEPS, SHORTEST_TURN_STEPS = 12, 11  # 135 and 124 ms; less is no pause, and no word
