"""Every constant that gates a decision of the default method, with its unit and its reason.

A frame is 33.75 ms. Those that only size a block of work or scale a network's input stay with their code.
"""

# Segmentation
WINDOWS, ARRAY_WINDOWS = 90, 30  # aimed for; their mean hardly depends on where the recording starts
DENSEST_HOP, SPARSEST_HOP = 30, 160  # frames between them: 1 to 5.4 s, or end to end with three microphones
CHANGE_FRAMES, CHANGE = 2, 0.3  # a segment ends where the speakers this far each way differ with this chance
DOUBT = 0.14  # mean p (1 - p) of speech, from which a window is tried again; one in twenty is
MUTE_POWER = 1e-8  # 60 dB under loud speech, as on a track that is gated or muted
SHORTEST_MUTE_FRAMES = 9  # 0.3 s; less is a pause within a turn
FLOOR_LEVEL, SPEECH_LEVEL = 2.0, 30.0  # over a window's floor: 3 dB is noise, if anything reaches 15 dB
LOUD_LEVEL, LOUD_SPEECH = 4.0, 0.2  # from 6 dB, doubt counts a frame as speech with at least this chance
SHORTEST_FLOOR_FRAMES = 24  # 0.8 s; people who label real meetings count a shorter pause as speech
SHORTEST_SEGMENT_FRAMES = 9  # 0.3 s; less says too little about a speaker
LONGEST_SEGMENT_FRAMES = 52  # 1.75 s; more too often hides a change of speaker
EARLIEST_CUT_FRAMES, LAST_PART_FRAMES = 22, 15  # at least, before and after a cut in longer speech
SUSPECT_SILENCE = 0.15  # its mean probability in a segment, above which it is checked for a voice
MUSIC_PERSISTENCE = 0.53  # of notes, where the segmenter is fooled; speech over music seldom reaches it
NOISE_COSINE = 0.65  # with the embedding of white noise; music lies above 0.7, and speech under 0.35
SHORTEST_MUSIC_FRAMES = 150  # 5 s; less without a voice is a breath or a mumble, and stays in its turn
LEAST_GROUP_SECONDS = 0.6  # of solo speech in a channel group; less is a stray sound,
LEAST_GROUP_SHARE = 0.03  # unless it is this much of a short recording's

# Trust
DISTANT_FRAMES = 300, 1800  # 10 to 60 s between segments: in different windows, but mostly the same seats
JUDGED_SEGMENT_FRAMES = 21  # 0.7 s; a shorter segment is too noisy to judge a stream by
TRUSTED_SEPARATION = 1.5  # deviations; a second channel that tells nothing of place stays under it
FRAME_SEPARATIONS = 1.5, 2.5  # d' over which trust in place rises from 0 to 1; below, it loses on real speech
SURE_SEPARATION = 3.5  # d' that place cannot reach on clusters of its own making unless they are people
BETTER_CHANNEL = 1.1  # times the mix's speech, which one channel must hold to replace the mix
LEADING_TRUST = 0.6  # in place, from which it leads the clustering

# Clustering by voice
EMBEDDED_SHARES = 0.15, 0.25  # of a long recording's segments, at 15 ms each: at first, and at most
FIRST_EMBEDDED = 80, 640  # segments, at least and at most; the cost of merging them grows with the cube
EMBEDDING_BUDGET = 240  # segments, about six minutes' worth, that any recording may have embedded
LEAST_DOUBT = 0.02  # the chance of a wrong speaker, times reliability squared, that is worth an embedding
SAME_VOICE_LIKENESS = 0.7  # two people stay under 0.6, and one person's clusters above 0.8
COUNTED_LIKENESSES = (0.75, 0.8)  # tried in turn when the user counts more speakers
SMALL_CLUSTER_MARGIN = 0.2  # of likeness, over the root of a cluster's seconds,
HANDOVER_SECONDS = 3.0  # of which each change of speaker between it and the other bears out so many
VOICE_SCALE = 12.0  # log-odds for a unit of cosine; an embedding's dimensions are far from independent
OTHER_COSINE = 0.24  # between two people in one recording; a fit to a cluster is measured from there
SIZE_PRIOR = 0.5  # the power of a cluster's seconds in its prior; with 1, quiet speakers are lost
LEAST_SUPPORT = 0.8  # of a cluster, in segments times their confidence; less is usually two people at once
LONE_AMONG = 25  # segments; among more, one that is like no other is likelier chance than a speaker
STREAM_WEIGHT = 0.25  # of the other streams' log-odds beside an embedding, as they err where it does
STREAM_WEIGHT_ALONE = 0.5  # and where there is none
VOTE_ODDS = 1.0  # log-odds for each of the segmenter's pairs, where there is no embedding
CENTROID_SEGMENTS = 3  # embedded, at least, behind a speaker's stored embedding

# Clustering by the cheap streams
LINKAGE_STOP = 1.1  # the score alone joins only what is more alike than the usual same-speaker pair (1)
NEAR_FRAMES = 900  # 30 s; segments this close were spoken from the same seats
SURE_ODDS = 2.0  # log-odds at which merging one second of speech needs no more evidence
UNCERTAIN_ODDS = -2.5  # log-odds above which a pair of clusters is worth the voice model's time
EMBEDDING_ROUNDS = ((2, 1), (5, 3))  # segments embedded of each cluster, if both have so many
MOST_UNCERTAIN = 16  # clusters embedded in a round, the longest first; the rest are scraps of mixed speech

# Speaker counting
ODDS_WITHOUT_VOICE = 0.75  # log-odds that a cluster gains with neither a voice model nor place,
AGREEMENT_ODDS = 3.0  # and then loses if the segmenter always takes it for its likeliest match
OWN_VOICE_SECONDS, OWN_VOICE_LIKENESS = 15.0, 0.6  # a longer, less alike cluster is a speaker in any seat
OVERLAP_SECONDS, OVERLAP_SHARE = 1.5, 0.05  # of a lone speaker's talk; more overlap is a second person's
COUNTED_SECONDS = 10.0  # that each part must hold, when a head count parts a speaker without place and voice
GIVEN_COUNT_ODDS = 3.0  # log-odds that a cluster gains when the user says how many speakers there are

# Linking across channel groups
MOST_HANDOVERS = 3  # changes between two speakers' segments, in time; any more, and they converse
LINKED_SEGMENTS = 8  # embedded of each, to compare them
LINKED_COSINE = 0.6  # between the means of so many; one person's is about 0.8, and two people's under 0.55

# Resegmentation
SPEECH_POWER = 0.75  # on the segmenter's probability, which is too low for real speech: 0.4 counts as a half
FAR_SPEAKER = 0.2  # what a speaker's share of the section counts for beside their share of the nearest 10 s
UNNAMED_ODDS, NAMED_ODDS = 10.0, 3.0  # log-odds for a unit of cosine with a mixture's embedding
MIXTURE_EVERY_FRAMES = 600  # 20 s of a long recording pay for one mixture's embedding
SURE_SILENCE = 0.7  # the segmenter's probability above which a frame teaches the noise model
TRIAL_STRIDE = 3  # one bin in so many is enough to find where each speaker is alone
SURE_ALONE, LEAST_ALONE_FRAMES = 0.7, 15  # the network's probability there, and the frames that make a model
SURE_SPEECH, SURE_POWER = 0.7, 6  # the floor under the network passes 1/2 where the segmenter is 95% sure
SHORTEST_PAUSE_STEPS = 12  # 135 ms; with place, a shorter gap is no pause
SHORTEST_PLAIN_PAUSE_STEPS = 40  # 450 ms; the segmenter alone cuts real turns at shorter ones
SHORTEST_TURN_STEPS = 11  # 124 ms; less is no word
