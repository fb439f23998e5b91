//! Selectors of the system registers that `S2R` and `CS2R` read.

macro_rules! selectors {
    ($($(#[$doc:meta])* $constant:ident = $number:literal $name:literal;)*) => {
        $($(#[$doc])* pub const $constant: u32 = $number;)*
        /// Every selector that the table knows, with its printed name.
        pub(crate) const NAMES: &[(u32, &str)] = &[$(($number, $name)),*];
    };
}

selectors! {
    LANE_ID = 0x00 "SR_LANEID";
    VIRTUAL_ID = 0x03 "SR_VIRTID";
    /// Nonzero in a helper lane: one that covers no sample, or has been killed.
    THREAD_KILL = 0x13 "SR_THREAD_KILL";
    TID_X = 0x21 "SR_TID.X";
    TID_Y = 0x22 "SR_TID.Y";
    TID_Z = 0x23 "SR_TID.Z";
    CTAID_X = 0x25 "SR_CTAID.X";
    CTAID_Y = 0x26 "SR_CTAID.Y";
    CTAID_Z = 0x27 "SR_CTAID.Z";
    /// The mask of the lane itself. The next four are masks of the lanes below and above it.
    EQ_MASK = 0x38 "SR_EQMASK";
    LT_MASK = 0x39 "SR_LTMASK";
    LE_MASK = 0x3a "SR_LEMASK";
    GT_MASK = 0x3b "SR_GTMASK";
    GE_MASK = 0x3c "SR_GEMASK";
    CLOCK_LOW = 0x50 "SR_CLOCKLO";
    CLOCK_HIGH = 0x51 "SR_CLOCKHI";
    /// The workgroup's number in its cluster. Needs `Features::CLUSTERS`.
    CLUSTER_CTA_ID = 0x88 "SR_CgaCtaId";
    ZERO = 0xff "SRZ";
}

pub(crate) fn name(sm: sassafras_sm::Sm, selector: u32) -> Option<&'static str> {
    let exists = selector != CLUSTER_CTA_ID || sm.has(sassafras_sm::Features::CLUSTERS);
    NAMES.iter().find(|(number, _)| exists && *number == selector).map(|(_, name)| *name)
}
