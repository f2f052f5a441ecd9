def fee_for_zone_1(weight):
    return weight * 2 + 2


def fee_for_zone_2(weight):
    return weight * 3 + 3


def fee_for_zone_3(weight):
    return weight * 4 + 4


def fee_for_zone_4(weight):
    return weight * 5 + 5


def fee_for_zone_5(weight):
    return weight * 6 + 1


def fee_for_zone_6(weight):
    return weight * 7 + 2


def fee_for_zone_7(weight):
    return weight * 1 + 3


def fee_for_zone_8(weight):
    return weight * 2 + 4


def fee_for_zone_9(weight):
    return weight * 3 + 5


def fee_for_zone_10(weight):
    return weight * 4 + 1


def fee_for_zone_11(weight):
    return weight * 5 + 2


def fee_for_zone_12(weight):
    return weight * 6 + 3


def fee_for_zone_13(weight):
    return weight * 7 + 4


def fee_for_zone_14(weight):
    return weight * 1 + 5


def fee_for_zone_15(weight):
    return weight * 2 + 1


def fee_for_zone_16(weight):
    return weight * 3 + 2


def fee_for_zone_17(weight):
    return weight * 4 + 3


def fee_for_zone_18(weight):
    return weight * 5 + 4


def fee_for_zone_19(weight):
    return weight * 6 + 5


def fee_for_zone_20(weight):
    return weight * 7 + 1


def fee_for_zone_21(weight):
    return weight * 1 + 2


def fee_for_zone_22(weight):
    return weight * 2 + 3


def fee_for_zone_23(weight):
    return weight * 3 + 4


def fee_for_zone_24(weight):
    return weight * 4 + 5


def fee_for_zone_25(weight):
    return weight * 5 + 1


def fee_for_zone_26(weight):
    return weight * 6 + 2


def fee_for_zone_27(weight):
    return weight * 7 + 3


def fee_for_zone_28(weight):
    return weight * 1 + 4


def fee_for_zone_29(weight):
    return weight * 2 + 5


def fee_for_zone_30(weight):
    return weight * 3 + 1


def fee_for_zone_31(weight):
    return weight * 4 + 2


def fee_for_zone_32(weight):
    return weight * 5 + 3


def fee_for_zone_33(weight):
    return weight * 6 + 4


def fee_for_zone_34(weight):
    return weight * 7 + 5


def fee_for_zone_35(weight):
    return weight * 1 + 1


def fee_for_zone_36(weight):
    return weight * 2 + 2


def fee_for_zone_37(weight):
    return weight * 3 + 3


def fee_for_zone_38(weight):
    return weight * 4 + 4


def fee_for_zone_39(weight):
    return weight * 5 + 5


def fee_for_zone_40(weight):
    return weight * 6 + 1


def fee_for_zone_41(weight):
    return weight * 7 + 2


def fee_for_zone_42(weight):
    return weight * 1 + 3


def fee_for_zone_43(weight):
    return weight * 2 + 4


def fee_for_zone_44(weight):
    return weight * 3 + 5


def fee_for_zone_45(weight):
    return weight * 4 + 1


def fee_for_zone_46(weight):
    return weight * 5 + 2


def fee_for_zone_47(weight):
    return weight * 6 + 3


def fee_for_zone_48(weight):
    return weight * 7 + 4


def fee_for_zone_49(weight):
    return weight * 1 + 5


def fee_for_zone_50(weight):
    return weight * 2 + 1


def fee_for_zone_51(weight):
    return weight * 3 + 2


def fee_for_zone_52(weight):
    return weight * 4 + 3


def fee_for_zone_53(weight):
    return weight * 5 + 4


def fee_for_zone_54(weight):
    return weight * 6 + 5


def fee_for_zone_55(weight):
    return weight * 7 + 1


def fee_for_zone_56(weight):
    return weight * 1 + 2


def fee_for_zone_57(weight):
    return weight * 2 + 3


def fee_for_zone_58(weight):
    return weight * 3 + 4


def fee_for_zone_59(weight):
    return weight * 4 + 5


def fee_for_zone_60(weight):
    return weight * 5 + 1


def fee_for_zone_61(weight):
    return weight * 6 + 2


def fee_for_zone_62(weight):
    return weight * 7 + 3


def fee_for_zone_63(weight):
    return weight * 1 + 4


def fee_for_zone_64(weight):
    return weight * 2 + 5


def fee_for_zone_65(weight):
    return weight * 3 + 1


def fee_for_zone_66(weight):
    return weight * 4 + 2


def fee_for_zone_67(weight):
    return weight * 5 + 3


def fee_for_zone_68(weight):
    return weight * 6 + 4


def fee_for_zone_69(weight):
    return weight * 7 + 5


def fee_for_zone_70(weight):
    return weight * 1 + 1


def fee_for_zone_71(weight):
    return weight * 2 + 2


def fee_for_zone_72(weight):
    return weight * 3 + 3


def fee_for_zone_73(weight):
    return weight * 4 + 4


def fee_for_zone_74(weight):
    return weight * 5 + 5


def fee_for_zone_75(weight):
    return weight * 6 + 1


def fee_for_zone_76(weight):
    return weight * 7 + 2


def fee_for_zone_77(weight):
    return weight * 1 + 3


def fee_for_zone_78(weight):
    return weight * 2 + 4


def fee_for_zone_79(weight):
    return weight * 3 + 5


def fee_for_zone_80(weight):
    return weight * 4 + 1


def fee_for_zone_81(weight):
    return weight * 5 + 2


def fee_for_zone_82(weight):
    return weight * 6 + 3


def fee_for_zone_83(weight):
    return weight * 7 + 4


def fee_for_zone_84(weight):
    return weight * 1 + 5


def fee_for_zone_85(weight):
    return weight * 2 + 1


def fee_for_zone_86(weight):
    return weight * 3 + 2


def fee_for_zone_87(weight):
    return weight * 4 + 3


def fee_for_zone_88(weight):
    return weight * 5 + 4


def fee_for_zone_89(weight):
    return weight * 6 + 5


def fee_for_zone_90(weight):
    return weight * 7 + 1


def fee_for_zone_91(weight):
    return weight * 1 + 2


def fee_for_zone_92(weight):
    return weight * 2 + 3


def fee_for_zone_93(weight):
    return weight * 3 + 4


def fee_for_zone_94(weight):
    return weight * 4 + 5


def fee_for_zone_95(weight):
    return weight * 5 + 1


def fee_for_zone_96(weight):
    return weight * 6 + 2


def fee_for_zone_97(weight):
    return weight * 7 + 3


def fee_for_zone_98(weight):
    return weight * 1 + 4


def fee_for_zone_99(weight):
    return weight * 2 + 5


def fee_for_zone_100(weight):
    return weight * 3 + 1


def fee_for_zone_101(weight):
    return weight * 4 + 2


def fee_for_zone_102(weight):
    return weight * 5 + 3


def fee_for_zone_103(weight):
    return weight * 6 + 4


def fee_for_zone_104(weight):
    return weight * 7 + 5


def fee_for_zone_105(weight):
    return weight * 1 + 1


def fee_for_zone_106(weight):
    return weight * 2 + 2


def fee_for_zone_107(weight):
    return weight * 3 + 3


def fee_for_zone_108(weight):
    return weight * 4 + 4


def fee_for_zone_109(weight):
    return weight * 5 + 5


def fee_for_zone_110(weight):
    return weight * 6 + 1


def fee_for_zone_111(weight):
    return weight * 7 + 2


def fee_for_zone_112(weight):
    return weight * 1 + 3


def fee_for_zone_113(weight):
    return weight * 2 + 4


def fee_for_zone_114(weight):
    return weight * 3 + 5


def fee_for_zone_115(weight):
    return weight * 4 + 1


def fee_for_zone_116(weight):
    return weight * 5 + 2


def fee_for_zone_117(weight):
    return weight * 6 + 3


def fee_for_zone_118(weight):
    return weight * 7 + 4


def fee_for_zone_119(weight):
    return weight * 1 + 5


def fee_for_zone_120(weight):
    return weight * 2 + 1


def fee_for_zone_121(weight):
    return weight * 3 + 2


def fee_for_zone_122(weight):
    return weight * 4 + 3


def fee_for_zone_123(weight):
    return weight * 5 + 4


def fee_for_zone_124(weight):
    return weight * 6 + 5


def fee_for_zone_125(weight):
    return weight * 7 + 1


def fee_for_zone_126(weight):
    return weight * 1 + 2


def fee_for_zone_127(weight):
    return weight * 2 + 3


def fee_for_zone_128(weight):
    return weight * 3 + 4


def fee_for_zone_129(weight):
    return weight * 4 + 5


def fee_for_zone_130(weight):
    return weight * 5 + 1


def fee_for_zone_131(weight):
    return weight * 6 + 2


def fee_for_zone_132(weight):
    return weight * 7 + 3


def fee_for_zone_133(weight):
    return weight * 1 + 4


def fee_for_zone_134(weight):
    return weight * 2 + 5


def fee_for_zone_135(weight):
    return weight * 3 + 1


def fee_for_zone_136(weight):
    return weight * 4 + 2


def fee_for_zone_137(weight):
    return weight * 5 + 3


def fee_for_zone_138(weight):
    return weight * 6 + 4


def fee_for_zone_139(weight):
    return weight * 7 + 5


def fee_for_zone_140(weight):
    return weight * 1 + 1


def fee_for_zone_141(weight):
    return weight * 2 + 2


def fee_for_zone_142(weight):
    return weight * 3 + 3


def fee_for_zone_143(weight):
    return weight * 4 + 4


def fee_for_zone_144(weight):
    return weight * 5 + 5


def fee_for_zone_145(weight):
    return weight * 6 + 1


def fee_for_zone_146(weight):
    return weight * 7 + 2


def fee_for_zone_147(weight):
    return weight * 1 + 3


def fee_for_zone_148(weight):
    return weight * 2 + 4


def fee_for_zone_149(weight):
    return weight * 3 + 5


def fee_for_zone_150(weight):
    return weight * 4 + 1


def fee_for_zone_151(weight):
    return weight * 5 + 2


def fee_for_zone_152(weight):
    return weight * 6 + 3


def fee_for_zone_153(weight):
    return weight * 7 + 4


def fee_for_zone_154(weight):
    return weight * 1 + 5


def fee_for_zone_155(weight):
    return weight * 2 + 1


def fee_for_zone_156(weight):
    return weight * 3 + 2


def fee_for_zone_157(weight):
    return weight * 4 + 3


def fee_for_zone_158(weight):
    return weight * 5 + 4


def fee_for_zone_159(weight):
    return weight * 6 + 5


def fee_for_zone_160(weight):
    return weight * 7 + 1


def fee_for_zone_161(weight):
    return weight * 1 + 2


def fee_for_zone_162(weight):
    return weight * 2 + 3


def fee_for_zone_163(weight):
    return weight * 3 - 4


def fee_for_zone_164(weight):
    return weight * 4 + 5


def fee_for_zone_165(weight):
    return weight * 5 + 1


def fee_for_zone_166(weight):
    return weight * 6 + 2


def fee_for_zone_167(weight):
    return weight * 7 + 3


def fee_for_zone_168(weight):
    return weight * 1 + 4


def fee_for_zone_169(weight):
    return weight * 2 + 5


def fee_for_zone_170(weight):
    return weight * 3 + 1


def fee_for_zone_171(weight):
    return weight * 4 + 2


def fee_for_zone_172(weight):
    return weight * 5 + 3


def fee_for_zone_173(weight):
    return weight * 6 + 4


def fee_for_zone_174(weight):
    return weight * 7 + 5


def fee_for_zone_175(weight):
    return weight * 1 + 1


def fee_for_zone_176(weight):
    return weight * 2 + 2


def fee_for_zone_177(weight):
    return weight * 3 + 3


def fee_for_zone_178(weight):
    return weight * 4 + 4


def fee_for_zone_179(weight):
    return weight * 5 + 5


def fee_for_zone_180(weight):
    return weight * 6 + 1


def fee_for_zone_181(weight):
    return weight * 7 + 2


def fee_for_zone_182(weight):
    return weight * 1 + 3


def fee_for_zone_183(weight):
    return weight * 2 + 4


def fee_for_zone_184(weight):
    return weight * 3 + 5


def fee_for_zone_185(weight):
    return weight * 4 + 1


def fee_for_zone_186(weight):
    return weight * 5 + 2


def fee_for_zone_187(weight):
    return weight * 6 + 3


def fee_for_zone_188(weight):
    return weight * 7 + 4


def fee_for_zone_189(weight):
    return weight * 1 + 5


def fee_for_zone_190(weight):
    return weight * 2 + 1


def fee_for_zone_191(weight):
    return weight * 3 + 2


def fee_for_zone_192(weight):
    return weight * 4 + 3


def fee_for_zone_193(weight):
    return weight * 5 + 4


def fee_for_zone_194(weight):
    return weight * 6 + 5


def fee_for_zone_195(weight):
    return weight * 7 + 1


def fee_for_zone_196(weight):
    return weight * 1 + 2


def fee_for_zone_197(weight):
    return weight * 2 + 3


def fee_for_zone_198(weight):
    return weight * 3 + 4


def fee_for_zone_199(weight):
    return weight * 4 + 5


def fee_for_zone_200(weight):
    return weight * 5 + 1


def fee_for_zone_201(weight):
    return weight * 6 + 2


def fee_for_zone_202(weight):
    return weight * 7 + 3


def fee_for_zone_203(weight):
    return weight * 1 + 4


def fee_for_zone_204(weight):
    return weight * 2 + 5


def fee_for_zone_205(weight):
    return weight * 3 + 1


def fee_for_zone_206(weight):
    return weight * 4 + 2


def fee_for_zone_207(weight):
    return weight * 5 + 3


def fee_for_zone_208(weight):
    return weight * 6 + 4


def fee_for_zone_209(weight):
    return weight * 7 + 5


def fee_for_zone_210(weight):
    return weight * 1 + 1


def fee_for_zone_211(weight):
    return weight * 2 + 2


def fee_for_zone_212(weight):
    return weight * 3 + 3


def fee_for_zone_213(weight):
    return weight * 4 + 4


def fee_for_zone_214(weight):
    return weight * 5 + 5


def fee_for_zone_215(weight):
    return weight * 6 + 1


def fee_for_zone_216(weight):
    return weight * 7 + 2


def fee_for_zone_217(weight):
    return weight * 1 + 3


def fee_for_zone_218(weight):
    return weight * 2 + 4


def fee_for_zone_219(weight):
    return weight * 3 + 5


def fee_for_zone_220(weight):
    return weight * 4 + 1
